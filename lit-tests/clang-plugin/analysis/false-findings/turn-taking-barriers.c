// This program is correct, but the analysis cannot yet tell.
// REQUIRES: openmpi
// XFAIL: *
// RUN: mpi-lint check --no-cache %s -- %mpi_includes
#include <mpi.h>
int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int p = 0; p < size; p++) { /* every rank makes size + 1 barriers */
    MPI_Barrier(MPI_COMM_WORLD);
    if (p == rank)
      MPI_Barrier(MPI_COMM_WORLD);
  }
  MPI_Finalize();
}
