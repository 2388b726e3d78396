// On MPICH, an object whose handler was never set uses the one that the world has by then.
// REQUIRES: mpich
// RUN: %mpicc %s -o %t
// RUN: %exits 0 %mpiexec -n 1 %t | FileCheck %s
// RUN: %exits 0 %mpiexec -n 1 mpi-lint run %t | FileCheck %s --implicit-check-not mpi-lint
// CHECK: returned 3, handled 0
// CHECK: returned 3, handled 3
#include <mpi.h>
#include <stdio.h>

static int handled;

static void count(MPI_Comm *comm, int *code, ...) { handled += comm && *code != MPI_SUCCESS; }

int main(int argc, char **argv) {
  int value = 0;
  MPI_Comm early;
  MPI_Win window;
  MPI_Errhandler handlers[2] = {MPI_ERRORS_RETURN};
  MPI_Init(&argc, &argv);
  MPI_Comm_dup(MPI_COMM_WORLD, &early);
  MPI_Win_create(&value, sizeof value, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Comm_create_errhandler(count, &handlers[1]);
  for (int i = 0; i < 2; i++) {
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handlers[i]);
    int returned = MPI_Bcast(&value, -1, MPI_INT, 0, early) != MPI_SUCCESS;
    returned += MPI_Bcast(&value, -1, MPI_INT, 0, MPI_COMM_SELF) != MPI_SUCCESS;
    returned += MPI_Win_lock(MPI_LOCK_SHARED, 9, 0, window) != MPI_SUCCESS;
    printf("returned %d, handled %d\n", returned, handled);
  }
  MPI_Win_free(&window);
  return MPI_Finalize();
}
