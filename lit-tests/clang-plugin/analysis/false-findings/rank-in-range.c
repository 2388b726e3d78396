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
  if (rank >= 0 && rank <= size - 1) /* always true */
    MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}
