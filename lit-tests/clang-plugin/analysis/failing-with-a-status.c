// In a program that often gives up with a status, a rank that does so is no finding by default.
// REQUIRES: plugin
// RUN: %exits 1 mpi-lint check %s -- %mpi_includes | FileCheck %s --implicit-check-not=warning:
// RUN: %exits 1 mpi-lint check --checks all %s -- %mpi_includes | FileCheck %s --check-prefix=ALL
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { Ok = 0, NoMemory = -2, Invalid = -1 };
int unseen(int);

static void *allocate(int count) { return count > 0 ? malloc(count) : NULL; }
static int received(void) {
  int count;
  MPI_Scatter(NULL, 1, MPI_INT, &count, 1, MPI_INT, 0, MPI_COMM_WORLD);
  return count;
}

// clang-format off
int validate(const int *v) {
  if (v[0]) return Invalid;  if (v[1]) return Invalid;  if (v[2]) return Invalid;
  if (v[3]) return Invalid;  if (v[4]) return Invalid;  if (v[5]) return Invalid;
  if (v[6]) return Invalid;  if (v[7]) return Invalid;  if (v[8]) return Invalid;
  if (v[9]) return Invalid;  if (v[10]) return Invalid; if (v[11]) return Invalid;
  if (v[12]) return Invalid; if (v[13]) return Invalid; if (v[14]) return Invalid;
  return Ok;
}
// clang-format on

int allocatesIfNeeded(void) {
  int status = Ok;
  const int count = received();
  char *buffer = NULL;
  if (count > 0) {
    buffer = allocate(count);
    if (!buffer)
      goto end;
  }
  // ALL: :[[#@LINE+1]]:3: warning: 'MPI_Barrier' {{.*}} [maybe-divergent]
  MPI_Barrier(MPI_COMM_WORLD);
end:
  free(buffer);
  return status;
}

static int steps;
static int configure(int count) {
  if (count > 1000) {
    fprintf(stderr, "too many\n");
    return Invalid;
  }
  steps = unseen(0);
  return Ok;
}

void keepsWhatItStoredUniform(void) {
  configure(received());
  for (int step = 0; step < steps; ++step)
    MPI_Barrier(MPI_COMM_WORLD);
}

int skipsWithoutFailing(void) {
  int status = Ok;
  if (received() == 0)
    goto end;
  // CHECK: :[[#@LINE+1]]:3: warning: 'MPI_Barrier' on 'MPI_COMM_WORLD' is called on only some ranks
  MPI_Barrier(MPI_COMM_WORLD);
end:
  return status;
}

static int failsOnRoot(int rank) {
  if (rank == 0 && unseen(1))
    return Invalid;
  // CHECK: :[[#@LINE+1]]:3: warning: 'MPI_Barrier'
  MPI_Barrier(MPI_COMM_WORLD);
  return Ok;
}

int tellsOnlyItself(void) {
  if (received() > 1000) {
    // CHECK: :[[#@LINE+1]]:5: warning: 'MPI_Barrier'
    MPI_Barrier(MPI_COMM_WORLD);
    return Invalid;
  }
  return Ok;
}

int main(void) {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  failsOnRoot(rank);
  allocatesIfNeeded();
  return 0;
}
