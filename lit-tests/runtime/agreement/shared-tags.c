// Threads whose communicators draw the same tag do not take each other's messages between nodes.
// clang-format off
// RUN: %mpicc -shared -fPIC -DFEW_TAGS %s -o %t.so -ldl && %mpicc -pthread %s -o %t
// RUN: %exits 0 %on_nodes 0,1 env LD_PRELOAD=%runtime:%t.so %t | FileCheck %s --implicit-check-not=mpi-lint
// UNSUPPORTED: sanitizer
#define _GNU_SOURCE // NOLINT: for RTLD_NEXT
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>

#ifdef FEW_TAGS
// It leaves the runtime one tag for its rounds.
// CHECK: few tags
int PMPI_Comm_get_attr(MPI_Comm comm, int key, void *value, int *found) {
  static int highest = 6;
  if (key != MPI_TAG_UB)
    return ((int (*)(MPI_Comm, int, void *, int *))dlsym(RTLD_NEXT, "PMPI_Comm_get_attr"))(comm, key, value, found);
  puts("few tags");
  *(int **)value = &highest;
  *found = 1;
  return MPI_SUCCESS;
}
#else
static void *reduce(void *comm) {
  for (int i = 0, value = 0; i < 40; ++i)
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, *(MPI_Comm *)comm);
  return NULL;
}

int main(void) {
  int level = 0;
  MPI_Comm comms[2];
  pthread_t thread = 0;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
  MPI_Comm_dup(MPI_COMM_WORLD, &comms[0]);
  MPI_Comm_dup(MPI_COMM_WORLD, &comms[1]);
  pthread_create(&thread, NULL, reduce, &comms[1]);
  reduce(&comms[0]);
  pthread_join(thread, NULL);
  MPI_Finalize();
}
#endif
