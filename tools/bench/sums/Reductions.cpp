// Times reductions of doubles as the runtime makes them, beside MPI's own and beside a gather, a
// local reduction and a broadcast. Run it with MPILINT_OPTIONS=reproducible=ordered, or exact.
#include "tools/bench/Native.h"
#include "tools/bench/sums/Race.h"

#include <cstdlib>
#include <fmt/core.h>
#include <mpi.h>
#include <random>

namespace {

int rank = 0;
int size = 0;

int anyRank(int flag) {
  NATIVE(Allreduce)(MPI_IN_PLACE, &flag, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  return flag;
}

void report(int count) {
  const MPI_Comm world = MPI_COMM_WORLD;
  std::mt19937_64 random(rank);
  std::vector<double> input(count), output(count), gathered(rank == 0 ? 1UL * count * size : 0);
  std::ranges::generate(input, [&] { return std::normal_distribution<double>()(random); });
  const double *in = input.data();
  double *out = output.data();
  MPI_Request request;

  // Programs write their input just before a reduction, which takes it out of other cores' caches.
  const auto afterWrite = [&](auto reduce) {
    return std::function([&, reduce] {
      for (int i = 0; i < count; i += 8)
        input[i] = -input[i];
      reduce();
    });
  };
  const auto gatherReduceBcast = [&] {
    NATIVE(Gather)(in, count, MPI_DOUBLE, gathered.data(), count, MPI_DOUBLE, 0, world);
    double *total = rank == 0 ? gathered.data() : out;
    for (int next = 1; rank == 0 && next < size; ++next, total += count)
      NATIVE(Reduce_local)(total, total + count, count, MPI_DOUBLE, MPI_SUM);
    if (rank == 0)
      std::copy_n(total, count, out);
    NATIVE(Bcast)(out, count, MPI_DOUBLE, 0, world);
  };
  const auto compare = [&](const char *name, auto native, auto ours, auto... others) {
    const std::vector<double> seconds = mpilint::bench::race(
        {afterWrite(native), afterWrite(ours), afterWrite(others)...}, anyRank);
    if (rank != 0)
      return;
    fmt::print("{:<22}{:>10}{:>12.0f}", name, count * sizeof(double), seconds[0] * 1e9);
    for (std::size_t i = 1; i < seconds.size(); ++i)
      fmt::print("{:>14.2f}", seconds[i] / seconds[0]);
    fmt::print("\n");
  };

#define COMPARE(Name, ...)                                                                         \
  compare(                                                                                         \
      #Name, [&] { NATIVE(Name)(in, out, __VA_ARGS__); },                                          \
      [&] { MPI_##Name(in, out, __VA_ARGS__); })
  compare(
      "Allreduce", [&] { NATIVE(Allreduce)(in, out, count, MPI_DOUBLE, MPI_SUM, world); },
      [&] { MPI_Allreduce(in, out, count, MPI_DOUBLE, MPI_SUM, world); }, gatherReduceBcast);
  compare(
      "Iallreduce",
      [&] {
        NATIVE(Iallreduce)(in, out, count, MPI_DOUBLE, MPI_SUM, world, &request);
        NATIVE(Wait)(&request, MPI_STATUS_IGNORE);
      },
      [&] {
        MPI_Iallreduce(in, out, count, MPI_DOUBLE, MPI_SUM, world, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
      });
  COMPARE(Reduce, count, MPI_DOUBLE, MPI_SUM, 0, world);
  COMPARE(Scan, count, MPI_DOUBLE, MPI_SUM, world);
  if (count >= size)
    COMPARE(Reduce_scatter_block, count / size, MPI_DOUBLE, MPI_SUM, world);
}

} // namespace

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  std::vector<int> counts = {1, 1024, 131072};
  if (argc > 1)
    counts.clear();
  for (int i = 1; i < argc; ++i)
    counts.push_back(std::atoi(argv[i]));
  if (rank == 0)
    fmt::print("{:<22}{:>10}{:>12}{:>14}{:>14}\n", "", "bytes", "native ns", "reproducible",
               "gather+bcast");
  for (const int count : counts)
    report(count);
  MPI_Finalize();
}
