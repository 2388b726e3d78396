// Without -g, a crash is placed on its line even where that line is inlined and makes no call.
// RUN: mpi-lint compile %mpicc -O2 %s -o %t
// RUN: not %mpiexec -n 2 %t 2>&1 | FileCheck %s
#include <mpi.h>
#include <stddef.h>

static double speedOf(const double *block) {
  // CHECK: mpi-lint: error:
  // CHECK: speedOf crash-line.c:[[@LINE+1]]
  return block[0] / block[1];
}

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const double block[] = {1, 2};
  // The optimiser sees that this may be null, and must not conclude that the rank is never 1.
  const double *first = rank == 1 ? NULL : block;
  double speed = speedOf(first);
  MPI_Allreduce(MPI_IN_PLACE, &speed, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
  MPI_Finalize();
}
