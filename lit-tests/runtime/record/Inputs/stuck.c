// Rank 2 stays outside MPI while the others wait for it. Each rank leaves its process ID in a file.
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

static void exchange(int rank) {
  int value = 0;
  MPI_Request request;
  if (rank == 0) {
    MPI_Irecv(&value, 1, MPI_INT, 2, 7, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  if (rank == 2) {
    while (access("go", F_OK) != 0)
      usleep(10000);
    MPI_Send(&value, 1, MPI_INT, 0, 7, MPI_COMM_WORLD);
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  FILE *file = fopen("processes", "a");
  fprintf(file, "%d\n", (int)getpid());
  fclose(file);
  exchange(rank);
  MPI_Finalize();
  return 0;
}
