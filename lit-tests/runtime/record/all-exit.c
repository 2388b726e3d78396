// Ranks that all leave without MPI_Finalize get one warning, and no record is kept.
// RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir && %mpicc %s -o app
// The launchers differ in what they make of it, so each rank's own status is printed.
// RUN: env MPILINT_OPTIONS=shm_dir=%t.dir %mpiexec -n 2 \
// RUN:   sh -c 'mpi-lint run ./app; echo status $?; sleep 1' > %t.out 2>&1 || true
// RUN: FileCheck %s --implicit-check-not='mpi-lint: ' < %t.out
// RUN: grep -x 'status 7' %t.out
// RUN: grep '^status' %t.out | not grep -vx 'status 7'
// RUN: ls | count 1
// CHECK: mpi-lint: warning: rank {{.*}} without calling MPI_Finalize [missing-finalize]
#include <mpi.h>

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Barrier(MPI_COMM_WORLD);
  return 7;
}
