// RUN: %mpicc -g -pthread %s -o %t %link_runtime
// RUN: %exits 0 %mpiexec -n 2 %t own | count 0
// RUN: %exits 0 %on_nodes 0,1 %t own | count 0
// RUN: %exits 66 %mpiexec -n 2 %t shared | FileCheck %s
// CHECK: mpi-lint: error: two threads of rank 0 {{.*}} [concurrent-collectives]
// CHECK: threads.c:[[@LINE+11]]
#include <mpi.h>
#include <pthread.h>
#include <unistd.h>

static void *work(void *parent) {
  for (int i = 0; i < 20; i++) {
    MPI_Comm copy;
    int sum = 1;
    // Rank 0's threads both wait here if they share the parent.

    MPI_Comm_dup(*(MPI_Comm *)parent, &copy);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, copy);
    MPI_Barrier(MPI_COMM_SELF);
    MPI_Comm_free(&copy);
  }
  return 0;
}

int main(int argc, char **argv) {
  int level, rank;
  MPI_Comm parents[2];
  pthread_t threads[2];
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int shares = argv[1][0] == 's';
  for (int i = 0; i < 2; i++)
    MPI_Comm_dup(MPI_COMM_WORLD, &parents[i]);
  if (shares && rank == 1)
    sleep(50);
  for (int i = 0; i < 2; i++)
    pthread_create(&threads[i], 0, work, &parents[shares ? 0 : i]);
  for (int i = 0; i < 2; i++)
    pthread_join(threads[i], 0);
  MPI_Finalize();
  return 0;
}
