// Correct code that still gets a finding. docs/analysis.md lists these patterns.
// REQUIRES: plugin
// XFAIL: *
// RUN: %exits 0 mpi-lint check %s -- %mpi_includes
#include <mpi.h>

void colourInOtherWords(int rank) {
  MPI_Comm part;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split(MPI_COMM_WORLD, rank / 4, rank, &part);
  if (rank < 4)
    MPI_Barrier(part);
}

void roundRobin(int rank, int size, int each) {
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int i = rank; i < each * size; i += size)
    MPI_Barrier(MPI_COMM_WORLD);
}
