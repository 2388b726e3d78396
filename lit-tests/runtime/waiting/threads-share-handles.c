// Threads wait at once for sends that completed as they started, which share one handle. It is
// meant for ThreadSanitizer too.
// RUN: %mpicc -g -pthread %s -o %t %link_runtime
// RUN: %exits 0 %mpiexec -n 2 %t | count 0
#include <mpi.h>
#include <pthread.h>
#include <unistd.h>

enum { Threads = 3 };
static MPI_Comm comms[Threads];
static int rank;

static void *work(void *own) {
  const int tag = (int)((MPI_Comm *)own - comms);
  for (int step = 0; step < 20; ++step) {
    int in = 0;
    MPI_Request requests[3];
    MPI_Irecv(&in, 1, MPI_INT, 1 - rank, tag, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&step, 1, MPI_INT, 1 - rank, tag, MPI_COMM_WORLD, &requests[1]);
    MPI_Ibarrier(comms[tag], &requests[2]);
    // Long enough for the other rank's thread to describe its wait.
    if (step == 10 && rank == tag % 2)
      usleep(300000);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    MPI_Barrier(comms[tag]);
  }
  return NULL;
}

int main(void) {
  int level = 0;
  pthread_t threads[Threads];
  MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int i = 0; i < Threads; ++i)
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
  for (int i = 0; i < Threads; ++i)
    pthread_create(&threads[i], NULL, work, &comms[i]);
  for (int i = 0; i < Threads; ++i)
    pthread_join(threads[i], NULL);
  MPI_Finalize();
}
