// The roles of Calls.def say which results of local calls differ between ranks.
// REQUIRES: plugin
// RUN: %clang -fsyntax-only -fplugin=%plugin %mpi_includes -I%include %s \
// RUN:   -Xclang -verify -Xclang -verify-ignore-unexpected=note
#include <mpi.h>

void neighbours(MPI_Comm graph) {
  int rank, own, first;
  MPI_Comm_rank(graph, &rank);
  MPI_Graph_neighbors_count(graph, 0, &first);
  if (first > 0)
    MPI_Barrier(graph);
  MPI_Graph_neighbors_count(graph, rank, &own);
  if (own > 0)
    MPI_Barrier(graph); // expected-warning {{'MPI_Barrier'}}
}

void reads(MPI_File file) {
  int rank, header, own;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_File_read_at(file, 0, &header, 1, MPI_INT, MPI_STATUS_IGNORE);
  if (header > 0)
    MPI_Barrier(MPI_COMM_WORLD);
  MPI_File_read_at(file, 4 + 4 * rank, &own, 1, MPI_INT, MPI_STATUS_IGNORE);
  if (own > 0)
    MPI_Barrier(MPI_COMM_WORLD); // expected-warning {{'MPI_Barrier'}}
}

void polls(MPI_Win window) {
  int done;
  MPI_Win_test(window, &done);
  if (done)
    MPI_Win_fence(0, window); // expected-warning {{'MPI_Win_fence'}}
}

void packs(void) {
  int rank, size;
  char buffer[400];
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Pack_size(rank, MPI_INT, MPI_COMM_WORLD, &size);
  MPI_Bcast(buffer, size, MPI_CHAR, 0, MPI_COMM_WORLD); // expected-warning {{'MPI_Bcast'}}
}
