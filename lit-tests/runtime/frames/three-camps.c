// The root and the others broadcast from two arms, as they may. The rank that skips is to blame.
// RUN: mpi-lint compile %mpicc -O2 -w %s -o %t
// RUN: %exits 66 %mpiexec -n 4 %t | FileCheck %s
#include <mpi.h>

int main(int argc, char **argv) {
  int rank;
  int value = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) {
    value = argc;
    MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
  } else {
    // CHECK-NOT: branch three-camps.c
    // CHECK: branch three-camps.c:[[@LINE+1]] in main went one way on rank
    if (rank != 1)
      MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
