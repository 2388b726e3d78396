// Compares seeded reductions of every form with a serial loop, or with MPFR, bit for bit.
// Usage: oracle ordered|exact TRIALS [SEED [sums]]. It uses communicators of every size up to the
// job's.
#include "lit-tests/runtime/reductions/Inputs/Elements.h"

#include <cstdio>
#include <numeric>
#include <string>

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define PERSISTENT(Name) MPI_##Name##_init
#else
#include <mpi-ext.h>
#define PERSISTENT(Name) MPIX_##Name##_init
#endif
#if MPI_VERSION >= 4
#define LARGE(Name) MPI_##Name##_c
using LargeCount = MPI_Count;
#else
#define LARGE(Name) MPI_##Name
using LargeCount = int;
#endif

using namespace mpilint::test;

namespace {

enum Family { Allreduce, Reduce, ReduceScatter, ReduceScatterBlock, Scan, Exscan, FamilyCount };
enum Form { Blocking, Large, Nonblocking, Persistent, FormCount };

struct Communicator {
  MPI_Comm comm;
  int rank;
  int size;
  int remoteSize = 0;
  int side = 0;
};

class Trial {
public:
  Trial(const Communicator &comm, const Elements &elements, std::mt19937_64 &random,
        std::size_t bytes)
      : comm_(comm), elements_(elements), seed_(random()) {
    const bool inter = comm.remoteSize != 0;
    family_ = Family(random() % (inter ? Scan : FamilyCount));
    form_ = Form(random() % FormCount);
    count_ = 1 + static_cast<int>(random() % (1 + bytes / elements.extent));
    const int rootSide = inter ? static_cast<int>(random() % 2) : 0;
    root_ = static_cast<int>(random() % (rootSide == comm.side ? comm.size : comm.remoteSize));
    const bool isRoot = rootSide == comm.side && root_ == comm.rank;
    if (inter && rootSide == comm.side)
      root_ = isRoot ? MPI_ROOT : MPI_PROC_NULL;
    inPlace_ = random() % 2 == 0 && !inter && (family_ != Reduce || isRoot);

    if (family_ == ReduceScatterBlock) {
      const int multiple = inter ? std::lcm(comm.size, comm.remoteSize) : comm.size;
      count_ = (count_ + multiple - 1) / multiple * multiple;
    }
    counts_.assign(comm.size, family_ == ReduceScatterBlock ? count_ / comm.size : 0);
    std::mt19937_64 shares(seed_);
    for (int left = count_; family_ == ReduceScatter && left > 0; left -= (left + 2) / 3)
      counts_[shares() % comm.size] += (left + 2) / 3;

    if (family_ == ReduceScatter || family_ == ReduceScatterBlock) {
      first_ = std::reduce(counts_.begin(), counts_.begin() + comm.rank);
      wanted_ = counts_[comm.rank];
    } else if (!(family_ == Reduce && !isRoot) && !(family_ == Exscan && comm.rank == 0)) {
      wanted_ = count_;
    }
  }

  bool agreesWithOracle() {
    MPI_Request request = MPI_REQUEST_NULL;
    input_.resize(count_ * elements_.extent);
    output_.resize(input_.size());
    bool agrees = true;
    for (int round = 0; round < (form_ == Persistent ? 2 : 1); ++round) {
      const std::vector<unsigned char> expected = fill(round);
      if (round == 0)
        call(&request);
      if (form_ == Persistent)
        MPI_Start(&request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      // In place, what lies past the result is unspecified.
      agrees &=
          std::equal(expected.begin(),
                     inPlace_ ? expected.begin() + wanted_ * elements_.extent : expected.end(),
                     output_.begin());
    }
    if (form_ == Persistent)
      MPI_Request_free(&request);
    return agrees;
  }

  void describe() const {
    std::printf("%s differs: family %d, form %d, count %d, in place %d, rank %d of %d and %d\n",
                elements_.name, family_, form_, count_, inPlace_, comm_.rank, comm_.size,
                comm_.remoteSize);
  }

private:
  /// Sets the buffers, and gives what the output should become. Columns repeat, to spare the
  /// oracle.
  std::vector<unsigned char> fill(int round) {
    constexpr int period = 61;
    const bool inter = comm_.remoteSize != 0;
    const std::size_t extent = elements_.extent;
    std::vector<unsigned char> expected(output_.size(), untouched);
    std::mt19937_64 own(seed_ + 2 * round + comm_.side);
    std::mt19937_64 remote(seed_ + 2 * round + 1 - comm_.side);
    for (int start = 0; start < std::min(count_, period); ++start) {
      std::vector<Element> column = elements_.generate(own, comm_.size);
      for (int i = start; i < count_; i += period)
        std::ranges::copy(column[comm_.rank], &input_[i * extent]);
      if (inter)
        column = elements_.generate(remote, comm_.remoteSize);
      if (wanted_ == 0)
        continue;
      if (family_ == Scan || family_ == Exscan)
        column.resize(comm_.rank + (family_ == Scan ? 1 : 0));
      // A rank that is alone gets a plain copy, in which a NaN keeps its sign.
      const Element result = comm_.size == 1 && !inter ? column[0] : elements_.reduce(column);
      for (int i = start; i < first_ + wanted_; i += period)
        if (i >= first_)
          std::ranges::copy(result, &expected[(i - first_) * extent]);
    }
    if (inPlace_)
      std::ranges::copy(input_, output_.begin());
    else
      std::ranges::fill(output_, untouched);
    return expected;
  }

  void call(MPI_Request *request) {
    const void *in = inPlace_ ? MPI_IN_PLACE : input_.data();
    void *out = output_.data();
    const MPI_Datatype type = elements_.type;
    const MPI_Op op = elements_.op;
    const MPI_Comm comm = comm_.comm;
    const std::vector<LargeCount> largeCounts(counts_.begin(), counts_.end());
#define CALL(Name, Started, count, largeCount, ...)                                                \
  (form_ == Blocking ? MPI_##Name(in, out, count, type, __VA_ARGS__)                               \
   : form_ == Large  ? LARGE(Name)(in, out, largeCount, type, __VA_ARGS__)                         \
   : form_ == Nonblocking                                                                          \
       ? MPI_##Started(in, out, count, type, __VA_ARGS__, request)                                 \
       : PERSISTENT(Name)(in, out, count, type, __VA_ARGS__, MPI_INFO_NULL, request))
    if (family_ == Allreduce)
      CALL(Allreduce, Iallreduce, count_, count_, op, comm);
    else if (family_ == Reduce)
      CALL(Reduce, Ireduce, count_, count_, op, root_, comm);
    else if (family_ == ReduceScatter)
      CALL(Reduce_scatter, Ireduce_scatter, counts_.data(), largeCounts.data(), op, comm);
    else if (family_ == ReduceScatterBlock)
      CALL(Reduce_scatter_block, Ireduce_scatter_block, wanted_, wanted_, op, comm);
    else if (family_ == Scan)
      CALL(Scan, Iscan, count_, count_, op, comm);
    else
      CALL(Exscan, Iexscan, count_, count_, op, comm);
  }

  const Communicator &comm_;
  const Elements &elements_;
  std::uint64_t seed_;
  Family family_;
  Form form_;
  int count_;
  int root_;
  bool inPlace_;
  std::vector<int> counts_;
  int first_ = 0;
  int wanted_ = 0;
  std::vector<unsigned char> input_;
  std::vector<unsigned char> output_;
};

/// The world, some ranks in random order for each smaller size, and perhaps two groups.
std::vector<Communicator> makeCommunicators(std::mt19937_64 &random, bool withInter) {
  int rank, size;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  std::vector<Communicator> comms = {{MPI_COMM_WORLD, rank, size}};
  std::vector<int> order(size);
  std::iota(order.begin(), order.end(), 0);
  for (int cut = 1; cut <= size / 2; ++cut) {
    std::ranges::shuffle(order, random);
    const auto place = static_cast<int>(std::ranges::find(order, rank) - order.begin());
    const int side = place < cut ? 0 : 1;
    Communicator half{MPI_COMM_NULL, place - side * cut, side == 0 ? cut : size - cut};
    MPI_Comm_split(MPI_COMM_WORLD, side, place, &half.comm);
    comms.push_back(half);
    if (withInter && (cut == 1 || cut == (size - 1) / 2)) {
      comms.push_back({MPI_COMM_NULL, half.rank, half.size, size - half.size, side});
      MPI_Intercomm_create(half.comm, 0, MPI_COMM_WORLD, order[side == 0 ? cut : 0], 0,
                           &comms.back().comm);
    }
  }
  return comms;
}

} // namespace

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  const int trials = std::stoi(argv[2]);
  std::mt19937_64 random(argc > 3 ? std::stoi(argv[3]) : 1);
  const bool onlySums = argc > 4;
  const std::vector<Communicator> comms = makeCommunicators(random, !onlySums);
  const std::vector<Elements> elements = allElements(argv[1] == std::string("exact"));
  const Elements bulky = gappedWords("bulky user op", 1 + (1 << 19) / comms[0].size * 2);

  constexpr std::size_t sizes[] = {8, 8, 100, 100, 3000, 3000, 40'000, 300'000, 1'500'000};
  int differing = 0;
  for (int i = 0; i < trials; ++i) {
    const Communicator &comm = comms[i % comms.size()];
    std::mt19937_64 choices(random());
    const bool isBulky = !onlySums && choices() % 50 == 0;
    const Elements &chosen = isBulky ? bulky : elements[onlySums ? 0 : choices() % elements.size()];
    const std::size_t bytes = sizes[choices() % std::size(sizes)];
    Trial trial(comm, chosen, choices, isBulky ? bulky.extent : bytes);
    if (!trial.agreesWithOracle() && ++differing <= 2)
      trial.describe();
  }
  MPI_Allreduce(MPI_IN_PLACE, &differing, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (comms[0].rank == 0)
    std::printf("%d results differ in %d trials\n", differing, trials);
  MPI_Finalize();
  return differing == 0 ? 0 : 1;
}
