// Ranks that all leave without MPI_Finalize get one warning, and no record is kept.
// RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir && %mpicc %s -o app
// RUN: { env MPILINT_OPTIONS=shm_dir=%t.dir %mpiexec -n 2 mpi-lint run ./app 2>&1 || true; } \
// RUN:   | FileCheck %s --implicit-check-not='mpi-lint: '
// RUN: ls | count 1
// CHECK: mpi-lint: warning: rank {{.*}} without calling MPI_Finalize [missing-finalize]
#include <mpi.h>

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Barrier(MPI_COMM_WORLD);
  return 0;
}
