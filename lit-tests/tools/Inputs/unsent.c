#include <mpi.h>

int main(int argc, char **argv) {
  int rank, value;
  MPI_Request request;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) {
    MPI_Irecv(&value, 1, MPI_INT, 1, 7, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); // </script><b>
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}
