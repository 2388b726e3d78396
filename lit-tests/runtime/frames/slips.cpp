// Sums that pair off wrongly get a warning. Paths that differ by design do not, even if they cross.
// RUN: mpi-lint compile %mpicxx -O2 -w %s -o %t
// RUN: %exits 0 %mpiexec -n 3 %t lazy | FileCheck %s --check-prefixes=SLIP,LAZY
// RUN: %exits 0 %mpiexec -n 2 %t order | FileCheck %s --check-prefixes=SLIP,ORDER
// RUN: %exits 0 %mpiexec -n 2 %t swapped | FileCheck %s --check-prefixes=SLIP,SWAP
// RUN: %exits 0 %mpiexec -n 3 %t turns | count 0
// SLIP: mpi-lint: warning: {{.*}} [slipped-collective]
// SLIP: The ranks first parted at #1, so the results of 2 collectives are suspect:
// SLIP-NOT: mpi-lint: warning
#include <mpi.h>
#include <string_view>

static int sum(int value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  return value;
}

static int globalSize() {
  static int size = 0;
  if (size == 0)
    size = sum(10);
  return size;
}

static void lazy(int rank) {
  // LAZY: branch slips.cpp:[[@LINE+1]] in lazy went one way on rank
  if (rank == 0)
    globalSize();
  sum(1);
  globalSize();
}

static void mass() { sum(1); }
static void energy() { sum(500); }

static void order(int rank) {
  void (*volatile tasks[])() = {mass, energy};
  // ORDER: branch slips.cpp:[[@LINE+1]] in order repeats an indirect call
  for (int i = 0; i < 2; ++i)
    tasks[(i + rank) % 2]();
}

static void swapped(int rank) {
  // SWAP: branch slips.cpp:[[@LINE+1]] in swapped went one way on rank
  if (rank == 0) {
    mass();
    energy();
  } else {
    energy();
    mass();
  }
}

static int contribute(bool owner) {
  if (owner)
    return sum(7);
  return sum(0);
}

static void sumIf(bool condition) {
  if (condition)
    sum(3);
}

static void turns(int rank) {
  for (int i = 0; i < rank; ++i)
    mass();
  for (int i = rank; i < 3; ++i)
    sum(0);

  for (int turn = 0; turn < 6; ++turn) {
    const bool mine = turn % 3 == rank;
    contribute(mine);
    sumIf(mine);
    sumIf(!mine);
    if (mine)
      sum(1);
    if (!mine)
      sum(0);
    switch ((turn + rank) % 3) {
    case 0:
      mass();
      break;
    case 1:
      energy();
      break;
    default:
      sum(2);
    }
  }
}

int main(int argc, char **argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const std::string_view mode = argv[1];
  (mode == "lazy" ? lazy : mode == "order" ? order : mode == "swapped" ? swapped : turns)(rank);
  MPI_Finalize();
}
