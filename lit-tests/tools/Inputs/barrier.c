#include <mpi.h>

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#ifndef FIXED
  if (rank == 0)
#endif
    MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}
