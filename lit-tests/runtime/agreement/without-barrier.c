// With barrier=0 no call waits for us, and faults are found a little later.
// clang-format off
// REQUIRES: plugin
// RUN: mpi-lint compile %mpicc -O1 %s -o %t && rm -rf %t.dir && mkdir %t.dir && cd %t.dir
// RUN: export MPILINT_OPTIONS=barrier=0
// RUN: %exits 0 %mpiexec -n 3 %t correct | count 0
// RUN: %exits 0 %on_nodes 0,1,2 %t correct | count 0
// RUN: %exits 66 %mpiexec -n 3 %t op | FileCheck %s --check-prefix=OP
// RUN: %exits 66 %on_nodes 0,1 %t op | FileCheck %s --check-prefix=OP
// RUN: %exits 66 %mpiexec -n 3 %t skip | FileCheck %s --check-prefix=SKIP
// RUN: %exits 66 %on_nodes 0,1 %t skip | FileCheck %s --check-prefix=SKIP
// RUN: %exits 66 %on_nodes 0,1 %t hang | FileCheck %s --check-prefix=HANG
// RUN: %exits 0 %mpiexec -n 2 %t type | FileCheck %s --check-prefix=TYPE --implicit-check-not=mpi-lint:
// RUN: echo collective-mismatch:main > list
// RUN: %exits 2 env MPILINT_OPTIONS=barrier=0:suppressions=list %mpiexec -n 1 %t correct | grep 'need barrier=1'
#include <mpi.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
static int rank, value, total;

__attribute__((noinline)) static void sum(MPI_Op op) {
  MPI_Allreduce(&value, &total, 1, MPI_INT, op, WORLD);
}

// SKIP: error: ranks disagree at collective #{{[0-9]+}} on MPI_COMM_WORLD
// SKIP: first parted at #201,
// SKIP: branch without-barrier.c:[[#@LINE+2]]
__attribute__((noinline)) static void volume(int cells) {
  if (cells == 0)
    return;
  sum(MPI_SUM);
}

int main(int argc, char **argv) {
  const char *mode = argv[1];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  if (strcmp(mode, "correct") == 0) {
    // This would deadlock with the barrier.
    if (rank == 1)
      MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Bcast(&value, 1, MPI_INT, 0, WORLD);
    if (rank == 0)
      MPI_Send(&value, 1, MPI_INT, 1, 0, WORLD);
    // The root's side matches any types.
    double all[3], mine = 0;
    MPI_Gather(&mine, 3 - rank - (rank == 0), rank == 2 ? MPI_DOUBLE : MPI_INT, all, 8, MPI_PACKED, 0, WORLD);
    for (int i = 0; i < 700; ++i)
      MPI_Bcast(&value, 1, MPI_INT, 0, WORLD);
  } else if (strcmp(mode, "op") == 0) {
    // The program would never end, and the call is long past being new.
    // OP: error: ranks disagree at collective #100 on MPI_COMM_WORLD
    // OP: The op differs
    const MPI_Op ops[] = {MPI_SUM, MPI_MAX};
    for (int i = 1;; ++i)
      sum(ops[(i == 100) & (rank == 1)]);
  } else if (strcmp(mode, "skip") == 0) {
    for (int i = 0; i < 103; ++i) {
      volume((i != 100) | (rank != 1));
      sum(MPI_SUM);
    }
  } else if (strcmp(mode, "hang") == 0) {
    // HANG: error: ranks disagree at collective #1 on MPI_COMM_WORLD
    MPI_Bcast(&value, 1, MPI_INT, 1 - rank, WORLD);
  } else {
    // TYPE: mpi-lint: warning: ranks disagree at collective #1 on MPI_COMM_WORLD [type-mismatch]
    MPI_Bcast(&value, 1, rank == 0 ? MPI_INT : MPI_FLOAT, 0, WORLD);
  }
  MPI_Finalize();
}
