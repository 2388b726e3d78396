// Frees in another order get one warning, which a suppression silences.
// RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir && %mpicc -g %s -o app
// RUN: %exits 0 %on_nodes 0,1 mpi-lint run ./app | FileCheck %s
// RUN: printf '# not ours\r\nfree-order: release*\r\n' > rules
// RUN: %exits 0 env MPILINT_OPTIONS=suppressions=rules %mpiexec -n 2 mpi-lint run ./app | count 0
// RUN: echo free-oder:main > rules
// RUN: not env MPILINT_OPTIONS=suppressions=rules %mpiexec -n 2 mpi-lint run ./app 2>&1 \
// RUN:   | grep "rules:1: unknown check 'free-oder'; did you mean 'free-order'?"
// RUN: %exits 0 %mpiexec -n 2 mpi-lint run ./app keep | FileCheck %s --check-prefix=KEPT
#include <mpi.h>

static void releaseMesh(MPI_Comm *comm) {
  MPI_Comm_free(comm);
  // CHECK:     mpi-lint: warning: {{.*}} [free-order]
  // CHECK:     releaseMesh free-order.c:[[@LINE-2]]
  // CHECK:     1 collective or free later
  // CHECK-NOT: mpi-lint:
}

int main(int argc, char **argv) {
  int rank = 0;
  MPI_Comm comms[2];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (argc > 1) {
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[0]);
    // KEPT:      Its other members never freed it.
    // KEPT-NEXT: Hint: every member must free the communicator
    if (rank == 0)
      MPI_Comm_free(&comms[0]);
    return MPI_Finalize();
  }
  for (int round = 0; round < 3; round++) {
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[0]);
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[1]);
    releaseMesh(&comms[rank]);
    releaseMesh(&comms[1 - rank]);
  }
  MPI_Finalize();
  return 0;
}
