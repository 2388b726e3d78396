// Without the plugin, what the ranks do next tells a slip from the two arms of a branch.
// RUN: %mpicxx -g -O1 %s -o %t
// RUN: %mpiexec -n 3 mpi-lint run %t correct 2>&1 | count 0
// RUN: %exits 66 %mpiexec -n 3 mpi-lint run %t innocent | FileCheck %s --check-prefix=INNOCENT
// RUN: %exits 66 %mpiexec -n 3 mpi-lint run %t skip | FileCheck %s --check-prefix=SKIP
// RUN: %mpiexec -n 3 mpi-lint run %t swap 2>&1 | FileCheck %s --check-prefix=SWAP
#include <alloca.h>
#include <mpi.h>
#include <string>

int rank;
volatile double sink;

[[gnu::noinline]] void sum(double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  sink = value;
}

[[gnu::noinline]] void mass() { sum(1), sink = 1; }
[[gnu::noinline]] void energy() { sum(2), sink = 2; }
[[gnu::noinline]] void onlySome() { sum(3), sink = 3; }

/// Each rank's frame has another size.
[[gnu::noinline]] void withScratch() {
  *static_cast<volatile char *>(alloca(64 * (rank + 1))) = 0;
  sum(4);
}

/// Legal, though the paths differ and the ranks change sides.
[[gnu::noinline]] void takeTurns() {
  for (int turn = 0, value = 0; turn < 3; ++turn) {
    if (rank == turn)
      MPI_Bcast(&turn, 1, MPI_INT, turn, MPI_COMM_WORLD), sink = 1;
    else
      MPI_Bcast(&value, 1, MPI_INT, turn, MPI_COMM_WORLD), sink = 2;
  }
  for (int turn = 0; turn < 4; ++turn) {
    if ((rank + turn) % 2 == 0)
      mass();
    else
      energy();
  }
}

struct Diagnostic {
  virtual void compute() = 0;
};
struct Mass : Diagnostic {
  void compute() override { sum(1), sink = 1; }
};
struct Energy : Diagnostic {
  void compute() override { sum(2), sink = 2; }
};

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const std::string mode = argv[1];
  takeTurns();
  withScratch();

  // SKIP: ranks disagree at collective #109
  // SKIP: The ranks first parted at #9, so the results of 100 collectives are suspect:
  // SKIP-NEXT: rank 2 called it from sum partings.cpp:15 < mass {{.*}} < main {{.*}}:[[#@LINE+5]]
  // SKIP: ranks 0-1 called it from sum partings.cpp:15 < onlySome {{.*}} < main {{.*}}:[[#@LINE+2]]
  if (mode != "skip" || rank != 2)
    onlySome();
  for (int step = 0; step < 100; ++step)
    mass();

  // SWAP: warning: collectives on MPI_COMM_WORLD have slipped: #111
  // SWAP: The ranks first parted at #110
  Diagnostic *const volatile diagnostics[] = {new Mass, new Energy};
  for (int i = 0; i < 2 && mode != "skip"; ++i)
    diagnostics[mode == "swap" && rank == 1 ? 1 - i : i]->compute();

  // INNOCENT: ranks disagree at collective #112
  // INNOCENT-NOT: first parted
  // INNOCENT: Where the ranks parted:
  // INNOCENT-NEXT: rank 1 came by main partings.cpp:[[#@LINE+2]]
  if (mode == "innocent" && rank == 1)
    energy();
  MPI_Finalize();
}
