// Calls that are wrong at once, and a library that runs out of handles.
// clang-format off
// RUN: %mpicc -g -pthread %s -o %t
// RUN: %exits 0 %mpiexec -n 2 mpi-lint run %t warnings | FileCheck %s --implicit-check-not=mpi-lint:
// RUN: not %mpiexec -n 2 mpi-lint run %t tag 2>&1 | FileCheck %s --check-prefix=TAG
// RUN: %if mpich %{ not %mpiexec -n 1 mpi-lint run %t full 2>&1 | FileCheck %s --check-prefix=FULL %}
#include <mpi.h>
#include <pthread.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
static int rank, data[8];

// CHECK: mpi-lint: warning: rank 1 calls MPI_Send from a second thread, which MPI_THREAD_FUNNELED forbids [thread-level]
// CHECK: misuse.c:[[#@LINE+3]]
static void *worker(void *unused) {
  for (int i = 0; i < 3; ++i)
    MPI_Send(data, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
  return unused;
}

// CHECK: mpi-lint: warning: in MPI_Alltoallv on rank 0, the send and receive buffers overlap{{.*}} [invalid-argument]
// CHECK: misuse.c:[[#@LINE+4]]
static void oneBuffer(void) {
  const int sent[] = {1, 1}, received[] = {1, 1}, from[] = {0, 2}, apart[] = {1, 3}, onto[] = {1, 2};
  MPI_Alltoallv(data, sent, from, MPI_INT, data, received, apart, MPI_INT, WORLD);
  MPI_Alltoallv(data, sent, from, MPI_INT, data, received, rank == 0 ? onto : apart, MPI_INT, WORLD);
}

int main(int argc, char **argv) {
  int level;
  pthread_t thread;
  MPI_Comm copy;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  MPI_Comm_rank(WORLD, &rank);

  // TAG: mpi-lint: error: rank 0
  // TAG-SAME: tags go from 0 to {{[0-9]+}}
  if (strcmp(argv[1], "tag") == 0 && rank == 0)
    MPI_Send(data, 1, MPI_INT, 1, -2147483000, WORLD);

  // FULL: and the library may have run out
  // FULL-NEXT: communicators from MPI_Comm_dup in main misuse.c:[[#@LINE+2]]
  while (strcmp(argv[1], "full") == 0)
    MPI_Comm_dup(WORLD, &copy);

  if (rank == 1) {
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
  }
  MPI_Barrier(WORLD);
  oneBuffer();
  MPI_Finalize();
}
