// Options choose reductions by type, op and size. Only an exact sum of these terms is above 1.
//
// RUN: %mpicc %s -o %t
// RUN: env MPILINT_OPTIONS=reproducible=exact:reproducible_types=Float,complex %mpiexec -n 3 \
// RUN:   mpi-lint run %t | FileCheck %s --check-prefix TYPES
// TYPES: float 1, double 0, two doubles 0
// RUN: env MPILINT_OPTIONS=reproducible=exact:reproducible_min_bytes=8:reproducible_max_bytes=8 \
// RUN:   %mpiexec -n 3 mpi-lint run %t | FileCheck %s --check-prefix SIZES
// SIZES: float 0, double 1, two doubles 0
// RUN: env MPILINT_OPTIONS=reproducible=exact:reproducible_ops=max,user %mpiexec -n 3 \
// RUN:   mpi-lint run %t | FileCheck %s --check-prefix OPS
// OPS: float 0, double 0, two doubles 0
// RUN: not env MPILINT_OPTIONS=reproducible_types=float,duble %mpiexec -n 1 mpi-lint run %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix MISSPELT
// MISSPELT: did you mean 'double'?

#include <mpi.h>
#include <stdio.h>

int main(void) {
  int rank;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  // Any order of additions loses the last term, and then rounds the tie down.
  float single = (float[]){1, 0x1p-24F, 0x1p-60F}[rank];
  double one = (double[]){1, 0x1p-53, 0x1p-120}[rank], two[] = {one, one};
  MPI_Allreduce(MPI_IN_PLACE, &single, 1, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &one, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, two, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0)
    printf("float %d, double %d, two doubles %d\n", single > 1, one > 1, two[1] > 1);
  MPI_Finalize();
}
