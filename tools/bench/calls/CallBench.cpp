// Times each family of MPI calls natively, checked, and behind two other ways of checking.
//
//   mpiexec -n 2 bench-calls-openmpi [WORD]    only the rows whose name holds WORD
//
// The program is linked with the runtime, so `MPI_` is checked.
#include "tools/bench/Native.h"

#include <algorithm>
#include <array>
#include <execinfo.h>
#include <fmt/format.h>
#include <functional>
#include <mpi.h>
#include <numeric>
#include <string>
#include <vector>

namespace {

enum Way { Native, Checked, ExtraAllreduce, BacktraceBarrier, WayCount };

const MPI_Comm world = MPI_COMM_WORLD;

#define CALL(Name, ...) (checked ? MPI_##Name(__VA_ARGS__) : NATIVE(Name)(__VA_ARGS__))

struct Row {
  std::string name;
  int collectives; ///< How many a baseline has to guard in one turn.
  std::function<void(bool checked)> turn;
};

void guard(Way way) {
  if (way == ExtraAllreduce) {
    // The largest of a signature and of its negation, as one reduction.
    std::array<long, 2> signature = {42, -42};
    NATIVE(Allreduce)(MPI_IN_PLACE, signature.data(), 2, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
  } else if (way == BacktraceBarrier) {
    std::array<void *, 32> frames;
    backtrace(frames.data(), frames.size());
    MPI_Request request = MPI_REQUEST_NULL;
    NATIVE(Ibarrier)(MPI_COMM_WORLD, &request);
    for (int done = 0; !done;)
      NATIVE(Test)(&request, &done, MPI_STATUS_IGNORE);
  }
}

/// The slowest rank's seconds for each turn.
double timeTurns(const Row &row, Way way, int turns) {
  NATIVE(Barrier)(MPI_COMM_WORLD);
  const double began = MPI_Wtime();
  for (int turn = 0; turn < turns; ++turn) {
    for (int i = 0; i < row.collectives && way > Checked; ++i)
      guard(way);
    row.turn(way == Checked);
  }
  double seconds = (MPI_Wtime() - began) / turns;
  NATIVE(Allreduce)(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// The ways take turns in short batches, so that a change in the machine hits all alike.
void measure(const Row &row, bool prints) {
  constexpr int batches = 31;
  constexpr double batchSeconds = 1e-3;
  timeTurns(row, Checked, 10);
  const int turns = std::max(3, static_cast<int>(batchSeconds / timeTurns(row, Native, 20)));
  const int ways = row.collectives != 0 ? WayCount : ExtraAllreduce;
  std::array<std::vector<double>, WayCount> samples;
  for (int batch = 0; batch < batches; ++batch) {
    samples[Native].push_back(timeTurns(row, Native, turns));
    for (int way = Checked; way < ways; ++way)
      samples[way].push_back(timeTurns(row, Way(way), way == Checked ? turns : turns / 4 + 3) /
                             samples[Native].back());
  }
  if (!prints)
    return;
  fmt::print("{:<30}{:>11.0f}", row.name, median(samples[Native]) * 1e9);
  for (int way = Checked; way < ways; ++way)
    fmt::print("{:>11.2f}", median(samples[way]));
  fmt::print("\n");
}

/// Owns what the rows' calls work on.
class Calls {
public:
  Calls() {
    MPI_Comm_rank(world, &rank_);
    MPI_Comm_size(world, &size_);
    ones_.assign(size_ + 2, 1);
    offsets_.resize(size_ + 2);
    std::iota(offsets_.begin(), offsets_.end(), 0);
    changing_ = ones_;
    for (const int offset : offsets_)
      evens_.push_back(2 * offset);
    MPI_Type_vector(4, 1, 2, MPI_DOUBLE, &column_);
    MPI_Type_commit(&column_);
    const int periodic = 1;
    MPI_Cart_create(world, 1, &size_, &periodic, 0, &ring_);
    MPI_File_open(world, "bench-calls.tmp",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                  &file_);
  }
  Calls(const Calls &) = delete;
  ~Calls() {
    MPI_File_close(&file_);
    for (MPI_Win &window : windows_)
      if (window != MPI_WIN_NULL)
        MPI_Win_free(&window);
    MPI_Comm_free(&ring_);
    MPI_Type_free(&column_);
  }

  int rank() const { return rank_; }

  std::vector<Row> rows() {
    double *in = in_.data();
    double *out = out_.data();
    const int *ones = ones_.data();
    const int *offsets = offsets_.data();
    const MPI_Datatype real = MPI_DOUBLE;
    const auto allreduce = [=](int count) {
      return [=](bool checked) { CALL(Allreduce, in, out, count, real, MPI_SUM, world); };
    };
#define ROW(Name, ...) {#Name, 1, [=, this](bool checked) { CALL(Name, __VA_ARGS__); }}
    return {
        {"Allreduce, 8 B", 1, allreduce(1)},
        {"Allreduce, 24 B", 1, allreduce(3)},
        {"Allreduce, 8 KiB", 1, allreduce(1024)},
        {"Allreduce, 1 MiB", 1, allreduce(mostDoubles)},
        ROW(Barrier, world),
        ROW(Bcast, out, 1, real, 0, world),
        {"Bcast, derived type", 1,
         [=, this](bool checked) { CALL(Bcast, out, 1, column_, 0, world); }},
        ROW(Reduce, in, out, 1, real, MPI_SUM, 0, world),
        ROW(Gather, in, 1, real, out, 1, real, 0, world),
        ROW(Scatterv, in, ones, offsets, real, out, 1, real, 0, world),
        ROW(Allgather, in, 1, real, out, 1, real, world),
        ROW(Alltoall, in, 1, real, out, 1, real, world),
        ROW(Alltoallv, in, ones, offsets, real, out, ones, offsets, real, world),
        {"Alltoallv, changing counts", 1,
         [=, this](bool checked) {
           std::ranges::fill(changing_, 1 + (changing_[0] & 1));
           const int *counts = changing_.data();
           CALL(Alltoallv, in, counts, evens_.data(), real, out, counts, evens_.data(), real,
                world);
         }},
        ROW(Reduce_scatter, in, out, ones, real, MPI_SUM, world),
        ROW(Scan, in, out, 1, real, MPI_SUM, world),
        ROW(Neighbor_alltoall, in, 1, real, out, 1, real, ring_),
        {"Iallreduce and Wait", 1,
         [=, this](bool checked) {
           MPI_Request request = MPI_REQUEST_NULL;
           CALL(Iallreduce, in, out, 1, real, MPI_SUM, world, &request);
           CALL(Wait, &request, MPI_STATUS_IGNORE);
         }},
        {"Comm_dup and Comm_free", 2,
         [this](bool checked) {
           MPI_Comm copy = MPI_COMM_NULL;
           CALL(Comm_dup, world, &copy);
           CALL(Comm_free, &copy);
         }},
        {"Comm_split and Comm_free", 2,
         [this](bool checked) {
           MPI_Comm part = MPI_COMM_NULL;
           CALL(Comm_split, world, 0, -rank_, &part);
           CALL(Comm_free, &part);
         }},
        ROW(Win_fence, 0, window(0)),
        ROW(File_write_at_all, file_, MPI_Offset{8} * rank_, in, 1, real, MPI_STATUS_IGNORE),
        {"Ping-pong, 8 B", 0, [this](bool checked) { pingPong(checked); }},
        {"Sendrecv, 8 B", 0,
         [=, this](bool checked) {
           CALL(Sendrecv, in, 1, real, next(), 0, out, 1, real, previous(), 0, world,
                MPI_STATUS_IGNORE);
         }},
        {"Iprobe that finds nothing", 0,
         [](bool checked) {
           int found = 0;
           CALL(Iprobe, MPI_ANY_SOURCE, 0, world, &found, MPI_STATUS_IGNORE);
         }},
        {"Lock, Put and Unlock", 0,
         [=, this](bool checked) {
           CALL(Win_lock, MPI_LOCK_SHARED, next(), 0, window(1));
           CALL(Put, in, 1, real, next(), 0, 1, real, window(1));
           CALL(Win_unlock, next(), window(1));
         }},
        {"Datatype made and freed", 0,
         [=](bool checked) {
           MPI_Datatype type = MPI_DATATYPE_NULL;
           CALL(Type_vector, 4, 1, 2, real, &type);
           CALL(Type_commit, &type);
           CALL(Bcast, out, 1, type, 0, MPI_COMM_SELF);
           CALL(Type_free, &type);
         }},
        {"Allreduce on MPI_COMM_SELF", 0,
         [=](bool checked) { CALL(Allreduce, in, out, 1, real, MPI_SUM, MPI_COMM_SELF); }},
        {"Halo, 26 requests of 1 KiB", 0, [this](bool checked) { exchangeHalo(checked); }},
    };
  }

private:
  static constexpr int mostDoubles = 128 * 1024;

  int next() const { return (rank_ + 1) % size_; }
  int previous() const { return (rank_ + size_ - 1) % size_; }

  /// Made on first use, so that the other rows run where a network has no windows.
  MPI_Win window(std::size_t index) {
    if (double *memory = nullptr; windows_[index] == MPI_WIN_NULL)
      MPI_Win_allocate(8, 8, MPI_INFO_NULL, world, &memory, &windows_[index]);
    return windows_[index];
  }

  void pingPong(bool checked) {
    const int peer = rank_ ^ 1;
    for (int sender = 0; sender < 2 && peer < size_; ++sender)
      if (rank_ % 2 == sender)
        CALL(Send, in_.data(), 1, MPI_DOUBLE, peer, 0, world);
      else
        CALL(Recv, out_.data(), 1, MPI_DOUBLE, peer, 0, world, MPI_STATUS_IGNORE);
  }

  void exchangeHalo(bool checked) {
    constexpr int faces = 13;
    constexpr int count = 128;
    std::array<MPI_Request, 2 * std::size_t{faces}> requests;
    std::array<MPI_Status, requests.size()> statuses;
    for (std::size_t face = 0; face < faces; ++face)
      CALL(Irecv, &out_[face * count], count, MPI_DOUBLE, previous(), face, world, &requests[face]);
    for (std::size_t face = 0; face < faces; ++face)
      CALL(Isend, &in_[face * count], count, MPI_DOUBLE, next(), face, world,
           &requests[faces + face]);
    CALL(Waitall, requests.size(), requests.data(), statuses.data());
  }

  int rank_ = 0;
  int size_ = 0;
  std::vector<double> in_ = std::vector<double>(mostDoubles, 1.0);
  std::vector<double> out_ = in_;
  std::vector<int> ones_;
  std::vector<int> offsets_;
  std::vector<int> changing_;
  std::vector<int> evens_;
  MPI_Datatype column_ = MPI_DATATYPE_NULL;
  MPI_Comm ring_ = MPI_COMM_NULL;
  std::array<MPI_Win, 2> windows_ = {MPI_WIN_NULL, MPI_WIN_NULL};
  MPI_File file_ = MPI_FILE_NULL;
};

} // namespace

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  {
    Calls calls;
    if (calls.rank() == 0)
      fmt::print("{:<30}{:>11}{:>11}{:>11}{:>11}\n", "multiples of native", "native ns", "mpi-lint",
                 "allreduce", "backtrace");
    for (const Row &row : calls.rows())
      if (argc < 2 || row.name.find(argv[1]) != std::string::npos)
        measure(row, calls.rank() == 0);
  }
  MPI_Finalize();
}
