// This program is correct, but the analysis cannot yet tell.
// REQUIRES: openmpi
// XFAIL: *
// RUN: mpi-lint check --no-cache %s -- %mpi_includes
#include <mpi.h>
int parse(int argc) {
  int rank, ok = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) {
    if (argc > 3)
      ok = -1;
    MPI_Bcast(&ok, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (ok < 0)
      return ok;
  } else {
    MPI_Bcast(&ok, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (ok < 0)
      return ok;
  }
  return 0;
}
int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  if (parse(argc) >= 0)
    MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}
