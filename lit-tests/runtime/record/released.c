// After a wait is released, collectives block in the library. A deadlock through one is still
// proven, but only where no library could return.
// RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir && %mpicc -g %s -o app
// RUN: %exits 66 %mpiexec -n 2 mpi-lint run ./app mixed | FileCheck %s --check-prefixes=ALL,MIXED
// RUN: %exits 66 %mpiexec -n 2 mpi-lint run ./app inside | FileCheck %s --check-prefixes=ALL,INSIDE
// RUN: %exits 1 mpi-lint report | FileCheck %s --check-prefix=INSIDE
// RUN: %exits 0 %mpiexec -n 2 mpi-lint run ./app late | FileCheck %s --check-prefix=ALL
// RUN: %exits 0 %mpiexec -n 2 mpi-lint run ./app again | FileCheck %s --check-prefixes=ALL,AGAIN
#include <mpi.h>
#include <string.h>
#include <unistd.h>

static int rank, value;

// ALL: [relies-on-buffering]
static void release(MPI_Comm comm) {
  if (rank == 1)
    MPI_Recv(&value, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
  MPI_Bcast(&value, 1, MPI_INT, 0, comm);
  if (rank == 0)
    MPI_Send(&value, 1, MPI_INT, 1, 0, comm);
}

int main(int argc, char **argv) {
  MPI_Comm comms[2];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_dup(MPI_COMM_WORLD, &comms[0]);
  MPI_Comm_dup(MPI_COMM_WORLD, &comms[1]);
  release(comms[0]);

  if (!strcmp(argv[1], "mixed")) {
    // MIXED: deadlock: ranks 0-1 can never go on [deadlock]
    // MIXED: rank 1 MPI_Bcast
    if (rank == 0)
      MPI_Recv(&value, 1, MPI_INT, 1, 0, comms[0], MPI_STATUS_IGNORE);
    MPI_Bcast(&value, 1, MPI_INT, 0, comms[0]);
  } else if (!strcmp(argv[1], "inside")) {
    // No rank is left in a wait of the runtime's.
    // INSIDE: deadlock: ranks 0-1 can never go on [deadlock]
    // INSIDE: released.c:[[@LINE+3]]
    // INSIDE: use two communicators in opposite order
    release(comms[1]);
    MPI_Bcast(&value, 1, MPI_INT, 1 - rank, comms[rank]);
  } else if (!strcmp(argv[1], "late")) {
    if (rank == 0)
      sleep(3);
    MPI_Bcast(&value, 1, MPI_INT, 0, comms[0]);
  } else {
    // Only our wait on the second communicator keeps rank 0 from the first.
    // AGAIN: [relies-on-buffering]
    for (int i = 0; i < 2; i++)
      MPI_Bcast(&value, 1, MPI_INT, 0, comms[(i + rank + 1) % 2]);
  }
  MPI_Finalize();
  return 0;
}
// ALL-NOT: mpi-lint: error
