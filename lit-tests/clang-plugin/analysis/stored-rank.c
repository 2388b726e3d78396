// A rank that is kept only in a parallel run still differs on its own communicator.
// REQUIRES: plugin
// RUN: %exits 1 mpi-lint check %s -- %mpi_includes | FileCheck %s --implicit-check-not=warning:
#include <mpi.h>

MPI_Comm ours;
int position = -1;

void start(int application) {
  int rank, size;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (application > -1)
    MPI_Comm_split(MPI_COMM_WORLD, application, rank, &ours);
  else
    ours = MPI_COMM_WORLD;
  MPI_Comm_size(ours, &size);
  MPI_Comm_rank(ours, &rank);
  if (size > 1)
    position = rank;
}

void report(void) {
  if (position == 0)
    // CHECK: stored-rank.c:[[@LINE+1]]:5: warning:
    MPI_Barrier(ours);
}
