// The roots of an intercommunicator differ by design, through a wrapper too.
// REQUIRES: plugin
// RUN: %exits 1 mpi-lint check %s -- %mpi_includes | FileCheck %s --implicit-check-not=warning:
#include <mpi.h>

static void broadcast(int *word, int root, MPI_Comm comm) {
  MPI_Bcast(word, 1, MPI_INT, root, comm);
}

void send(int *word, MPI_Comm comm) {
  int rank;
  MPI_Comm_rank(comm, &rank);
  broadcast(word, rank == 0 ? MPI_ROOT : MPI_PROC_NULL, comm);
  // CHECK: wrapped-root.c:[[@LINE+1]]:3: warning: the root of
  broadcast(word, rank == 0 ? 0 : 1, comm);
}
