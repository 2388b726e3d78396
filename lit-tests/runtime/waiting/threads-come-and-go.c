// threads-come-and-go SEED [planted]: threads start, enter and leave MPI, and end, at seeded times.
//
// Both main threads wait for a message the whole time. It comes at the end of a chain of workers,
// which wait for each other and pause outside MPI, some before their first call. So the job often
// looks deadlocked, for long enough that a proof is tried. With `planted` the chain is broken.
// RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir && %mpicc -O1 -pthread %s -o app
// RUN: %exits 0 %mpiexec -n 2 mpi-lint run ./app 1 | count 0
// RUN: %exits 0 %on_nodes 0,1 mpi-lint run ./app 2 | count 0
// RUN: %exits 66 %mpiexec -n 2 mpi-lint run ./app 3 planted | FileCheck %s
// CHECK: mpi-lint: error: deadlock
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { Links = 4, Release = 100 };

static int rank, planted;
static unsigned long long state;

static int draw(int limit) {
  state = state * 6364136223846793005ULL + 1442695040888963407ULL;
  return (int)((state >> 33) % (unsigned)limit);
}

static void receive(int tag, int way) {
  MPI_Request request;
  int index;
  if (way == 0) {
    MPI_Recv(NULL, 0, MPI_INT, 1 - rank, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return;
  }
  MPI_Irecv(NULL, 0, MPI_INT, 1 - rank, tag, MPI_COMM_WORLD, &request);
  if (way == 1)
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  else
    MPI_Waitany(1, &request, &index, MPI_STATUS_IGNORE);
}

// The ranks take turns to pause. Each link is a new thread, which the one before starts as it ends.
static void *work(void *argument) {
  const long link = (long)argument;
  const int pauses[] = {0, 300000, 1200000, 1700000};
  const int pause = pauses[draw(4)], way = draw(3), greets = draw(2);
  if (link == Links) {
    if (!planted)
      MPI_Send(NULL, 0, MPI_INT, 1 - rank, Release, MPI_COMM_WORLD);
    return NULL;
  }
  if (link % 2 == rank) {
    if (greets)
      MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    usleep(planted ? pause / 10 : pause);
    MPI_Ssend(NULL, 0, MPI_INT, 1 - rank, (int)link, MPI_COMM_WORLD);
  } else {
    receive((int)link, way);
  }
  pthread_t next;
  pthread_create(&next, NULL, work, (char *)argument + 1);
  pthread_detach(next);
  return NULL;
}

int main(int argc, char **argv) {
  int provided;
  pthread_t first;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  state = (unsigned)atoi(argv[1]);
  planted = argc > 2;
  const int way = draw(3);
  pthread_create(&first, NULL, work, NULL);
  pthread_detach(first);
  receive(Release, way);
  // The last worker must have left MPI.
  usleep(200000);
  return MPI_Finalize();
}
