// What the small programs of this folder share.
#include <assert.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

static inline int myRank(void) {
  int rank;
  MPI_Comm_rank(WORLD, &rank);
  return rank;
}

static inline int rankCount(void) {
  int size;
  MPI_Comm_size(WORLD, &size);
  return size;
}

static inline int globalSum(int x) {
  MPI_Allreduce(MPI_IN_PLACE, &x, 1, MPI_INT, MPI_SUM, WORLD);
  return x;
}

static inline void syncAll(void) { MPI_Barrier(WORLD); }

void work(int amount);
