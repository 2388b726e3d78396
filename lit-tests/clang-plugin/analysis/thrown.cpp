// An exception strands the other ranks only if its handler lets the job go on.
// REQUIRES: plugin
// RUN: %exits 1 mpi-lint check %s -- %mpi_includes | FileCheck %s --implicit-check-not=warning:
#include <mpi.h>

static void readOnRoot(bool isMissing) {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0 && isMissing)
    throw 1;
}

void carriesOn(bool isMissing) {
  try {
    readOnRoot(isMissing);
    // CHECK: thrown.cpp:[[@LINE+1]]:5: warning:
    MPI_Barrier(MPI_COMM_WORLD);
  } catch (int) {
  }
}

void endsTheJob(bool isMissing) {
  try {
    readOnRoot(isMissing);
    MPI_Barrier(MPI_COMM_WORLD);
  } catch (int) {
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
}

static void parse(bool isBroken) {
  if (isBroken)
    throw 1;
}

void namesTheCall(bool isBroken) {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  try {
    if (rank == 0)
      parse(isBroken);
    // CHECK: thrown.cpp:[[@LINE+3]]:5: warning:
    // CHECK: thrown.cpp:[[@LINE-2]]:7: note: ranks on which 'parse' throws skip 'MPI_Barrier'
    // CHECK: (thrown)
    MPI_Barrier(MPI_COMM_WORLD);
  } catch (int) {
  }
}
