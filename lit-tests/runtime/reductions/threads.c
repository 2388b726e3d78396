// More threads reduce at once than there are shared buffers, and persistent reductions start in
// different orders on different ranks.
//
// RUN: %mpicc -pthread %s -o %t
// RUN: env MPILINT_OPTIONS=reproducible=exact %mpiexec -n 2 mpi-lint run %t 2>&1 | FileCheck %s
// CHECK-NOT: mpi-lint
// CHECK: all right

#include <assert.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define ALLREDUCE_INIT MPI_Allreduce_init
#else
#include <mpi-ext.h>
#define ALLREDUCE_INIT MPIX_Allreduce_init
#endif

enum { Threads = 6, Longest = 70000 };

static MPI_Comm comms[Threads];
static int rank;

static void *reduce(void *argument) {
  const int thread = (int)((MPI_Comm *)argument - comms);
  const int counts[] = {1, 500, Longest, 9000, 3};
  double *values = malloc(Longest * sizeof(double));
  for (int round = 0; round < 20; ++round) {
    const int count = counts[(round + thread) % 5];
    for (int i = 0; i < count; ++i)
      values[i] = rank == 0 ? i + round : thread * 1e6;
    MPI_Request request = MPI_REQUEST_NULL;
    if (round % 4 == 3)
      MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, comms[thread], &request);
    else
      MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, comms[thread]);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < count; ++i)
      assert(values[i] == i + round + thread * 1e6);
  }
  free(values);
  return NULL;
}

int main(void) {
  int provided;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  pthread_t threads[Threads];
  for (int i = 0; i < Threads; ++i)
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
  for (int i = 0; i < Threads; ++i)
    pthread_create(&threads[i], NULL, reduce, &comms[i]);
  for (int i = 0; i < Threads; ++i)
    pthread_join(threads[i], NULL);

  double values[] = {1, 10};
  MPI_Request requests[2];
  for (int i = 0; i < 2; ++i)
    ALLREDUCE_INIT(MPI_IN_PLACE, &values[i], 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL,
                   &requests[i]);
  MPI_Start(&requests[rank]);
  MPI_Start(&requests[1 - rank]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Startall(2, requests);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  assert(values[0] == 4 && values[1] == 40);
  for (int i = 0; i < 2; ++i)
    MPI_Request_free(&requests[i]);

  MPI_Finalize();
  if (rank == 0)
    puts("all right");
}
