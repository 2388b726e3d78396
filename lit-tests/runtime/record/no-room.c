// With no shared memory and no folder to save in, the job runs and a fault still gets its report.
// RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir && %mpicc -g %s -o app
// RUN: export MPILINT_OPTIONS=shm_dir=%t.dir/none:record_dir=%t.dir/none
// RUN: %exits 0 %mpiexec -n 3 mpi-lint run ./app | count 0
// RUN: %exits 66 %mpiexec -n 3 mpi-lint run ./app skip | FileCheck %s
#include <mpi.h>

int main(int argc, char **argv) {
  int rank = 0, sum = 1;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (argc == 1 || rank != 1)
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  // CHECK:     mpi-lint: error: ranks disagree
  // CHECK:     no-room.c:[[@LINE-2]]
  // CHECK:     rank 1 MPI_Finalize
  // CHECK:     The record could not be saved
  // CHECK-NOT: mpi-lint:
  MPI_Finalize();
  return sum != 3;
}
