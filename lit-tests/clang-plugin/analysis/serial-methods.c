// A method that only a serial kind of object installs says nothing of the parallel kinds.
// REQUIRES: plugin
// RUN: %exits 1 mpi-lint check %s -- %mpi_includes | FileCheck %s --implicit-check-not=warning:
#include <mpi.h>

struct Vector {
  MPI_Comm comm;
  int rows;
  void (*scale)(struct Vector *);
};

void divide(struct Vector *v, int n) {
  int rank;
  MPI_Comm_rank(v->comm, &rank);
  v->rows = n + rank;
}

static void scaleSerial(struct Vector *v) {
  if (v->rows > 0)
    MPI_Barrier(v->comm);
}

static void scaleParallel(struct Vector *v) {
  if (v->rows > 0)
    MPI_Barrier(v->comm); // CHECK: :[[#@LINE]]:5: warning{{:}}
}

int makeSerial(struct Vector *v) {
  int size;
  MPI_Comm_size(v->comm, &size);
  if (size > 1)
    return -1;
  v->scale = scaleSerial;
  return 0;
}

void makeParallel(struct Vector *v) { v->scale = scaleParallel; }
