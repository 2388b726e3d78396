// The guilty branch is named first, however the ranks part.
// RUN: mpi-lint compile %mpicxx -O2 -w %s -o %t
// DEFINE: %{run} = %exits 66 env MPILINT_OPTIONS=timeout=1:on_timeout=abort %mpiexec -n 2 %t
// RUN: %{run} loop | FileCheck %s --check-prefix=LOOP
// RUN: %{run} count | FileCheck %s --check-prefix=COUNT
// RUN: %{run} throw | FileCheck %s --check-prefix=THROW
// RUN: %{run} blocked | FileCheck %s --check-prefix=BLOCKED
// RUN: %{run} outside | FileCheck %s --check-prefix=OUTSIDE
// RUN: %{run} late | FileCheck %s --check-prefix=LATE
#include <mpi.h>
#include <string_view>
#include <unistd.h>

static void sum(int count = 1) {
  int values[4] = {};
  MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

// The paths stay equal until the loop ends, and the loop's own branch is innocent.
static void skipInLoop(int rank) {
  for (int region = 0; region < 4; ++region) {
    const int cells = region * 2 + rank - 3;
    // LOOP-NOT: branch branches.cpp
    // LOOP: branch branches.cpp:[[@LINE+1]] in skipInLoop went one way on rank
    if (cells == 0)
      continue;
    sum();
  }
}

static void computeCount(int rank) {
  int count = 1;
  // COUNT: same call path
  // COUNT-NEXT: branch branches.cpp:[[@LINE+1]] in computeCount went one way on rank
  if (rank > 0)
    count += 3;
  sum(count);
}

[[gnu::noinline]] static void load(int shard) {
  // THROW-NOT: branch branches.cpp
  // THROW: branch branches.cpp:[[@LINE+1]] in load took its error exit on rank 1 and not on rank 0
  if (shard == 1)
    throw shard;
}

static void skipBeforeReceive(int rank) {
  // BLOCKED: Where the ranks parted:
  // BLOCKED-NEXT: branch branches.cpp:[[@LINE+1]] in skipBeforeReceive went one way on rank
  if (rank == 0)
    sum();
  MPI_Recv(nullptr, 0, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void skipBeforeSleep(int rank) {
  // OUTSIDE: branches.cpp:[[@LINE+4]]
  // OUTSIDE: branch branches.cpp:[[@LINE+1]] in skipBeforeSleep went one way on rank
  if (rank == 0)
    sum();
  sleep(30);
}

// LATE: error
// LATE-NOT: branch branches.cpp
static void arriveLate(int rank, int steps) {
  sleep(30 * rank);
  if (steps > 0)
    sum();
}

int main(int argc, char **argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const std::string_view mode = argv[1];
  if (mode == "loop")
    skipInLoop(rank);
  if (mode == "count")
    computeCount(rank);
  if (mode == "blocked")
    skipBeforeReceive(rank);
  if (mode == "outside")
    skipBeforeSleep(rank);
  if (mode == "late")
    arriveLate(rank, argc);
  try {
    if (mode == "throw") {
      load(rank);
      sum();
    }
  } catch (int) {
  }
  MPI_Finalize();
}
