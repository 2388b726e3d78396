// Values that once differed, and that every rank has since replaced.
// REQUIRES: plugin
// RUN: %exits 1 mpi-lint check %s -- %mpi_includes | FileCheck %s --implicit-check-not=warning:
#include <mpi.h>
#include <stdlib.h>

void eachBroadcastsItsOwn(int *data, int rank, int size) {
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int *counts = malloc(size * sizeof(int));
  counts[rank] = rank + 1;
  // CHECK: made-equal.c:[[@LINE+1]]:3: warning: the count of 'MPI_Bcast' differs
  MPI_Bcast(data, counts[rank], MPI_INT, 0, MPI_COMM_WORLD);
  for (int root = 0; root < size; root++)
    MPI_Bcast(&counts[root], 1, MPI_INT, root, MPI_COMM_WORLD);
  for (int root = 0; root < size; root++)
    MPI_Bcast(data, counts[root], MPI_INT, root, MPI_COMM_WORLD);
}

static void narrow(long wide, int *optional) {
  if (optional)
    *optional = (int)wide;
}
static void narrowIf(int *wanted, long wide, int *result) {
  if (wanted)
    *result = (int)wide;
}
void reusesAnOutput(int *data, int *wanted, long total) {
  int count;
  MPI_Comm_rank(MPI_COMM_WORLD, &count);
  narrowIf(wanted, total, &count);
  // CHECK: made-equal.c:[[@LINE+1]]:3: warning: the count of 'MPI_Bcast' differs
  MPI_Bcast(data, count, MPI_INT, 0, MPI_COMM_WORLD);
  narrow(total, &count);
  MPI_Bcast(data, count, MPI_INT, 0, MPI_COMM_WORLD);
}
