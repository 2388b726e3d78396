// Sums and dot products of hard data, cut at random among ranks and threads, match MPFR.
//
// RUN: %mpicxx -std=c++20 -pthread -I%root -I%include %s -o %t -lmpfr \
// RUN:   $(mpi-lint config --mpi %mpi --sum-libs)
// RUN: %mpiexec -n 3 mpi-lint run %t | FileCheck %s
// CHECK-NOT: differs
// CHECK: checked

#include "lit-tests/unit/sum/Oracle.h"

#include <cstdio>
#include <mpilint/sum.h>
#include <thread>

using namespace mpilint::test;

static void expect(const char *what, int trial, double actual, const MpfrSum &oracle) {
  const double expected = canonical(oracle.round<double>());
  if (std::bit_cast<std::uint64_t>(actual) != std::bit_cast<std::uint64_t>(expected))
    std::printf("%s differs in trial %d: %a, not %a\n", what, trial, actual, expected);
}

int main() {
  int rank, size, provided;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm half, both;
  MPI_Comm_split(MPI_COMM_WORLD, rank == 0, 0, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank == 0 ? 1 : 0, 0, &both);

  std::mt19937_64 random(1);
  std::vector<mpilint_acc> accumulators(2 * kindCount);
  std::vector<MpfrSum> sums(accumulators.size());
  for (int trial = 0; trial < 2 * kindCount; ++trial) {
    const std::size_t count = 1 + random() % (trial < kindCount ? 10 : 3000);
    const auto x = hardValues<double>(random, trial % kindCount, count);
    const auto y = hardValues<double>(random, random() % kindCount, count);
    std::vector<std::size_t> cuts = {0, count};
    for (int i = 1; i < size; ++i)
      cuts.push_back(random() % count);
    std::ranges::sort(cuts);
    const std::size_t first = cuts[rank], own = cuts[rank + 1] - first;

    MpfrSum dot, remoteSum;
    for (std::size_t i = 0; i < count; ++i) {
      sums[trial].add(x[i]);
      dot.add(x[i], y[i]);
      if ((i < cuts[1]) != (rank == 0))
        remoteSum.add(x[i]);
    }
    const double *ownX = x.data() + first, *ownY = y.data() + first;
    expect("sum", trial, mpilint_sum(ownX, own, MPI_COMM_WORLD), sums[trial]);
    expect("dot", trial, mpilint_dot(ownX, ownY, own, MPI_COMM_WORLD), dot);
    expect("remote sum", trial, mpilint_sum(ownX, own, both), remoteSum);
    mpilint_acc_add_array(&accumulators[trial], ownX, own);

    mpilint::Accumulator mine, helpers;
    std::thread helper([&] { helpers.addDot(ownX, ownY, own / 2); });
    for (std::size_t i = own / 2; i < own; ++i)
      mine.addProduct(ownX[i], ownY[i]);
    helper.join();
    (mine += helpers).allreduce(MPI_COMM_WORLD);
    expect("threads' dot", trial, mine.round(), dot);
  }

  mpilint_acc_allreduce(accumulators.data(), accumulators.size(), MPI_COMM_WORLD);
  for (int trial = 0; trial < 2 * kindCount; ++trial)
    expect("one of many", trial, mpilint_acc_round(&accumulators[trial]), sums[trial]);
  MPI_Finalize();
  if (rank == 0)
    std::puts("checked");
}
