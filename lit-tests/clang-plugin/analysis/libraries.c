// Without a `main`, what a field holds follows from all the stores to it.
// REQUIRES: plugin
// RUN: %exits 1 mpi-lint check %s -- %mpi_includes | FileCheck %s --implicit-check-not=warning:
#include <mpi.h>
#include <stdlib.h>

struct Array {
  int length;
};
struct Matrix {
  MPI_Comm comm;
  int rows;
  struct Array *owned, *levels;
  void (*assemble)(struct Matrix *);
};

MPI_Comm innerCommunicator(MPI_Comm comm);

static struct Array *newArray(int length) {
  struct Array *array = malloc(sizeof *array);
  array->length = length;
  return array;
}

static void assemble(struct Matrix *matrix) { MPI_Barrier(matrix->comm); }

void create(MPI_Comm comm, int rows, struct Matrix **made) {
  int rank, size;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  struct Matrix *matrix = *made = malloc(sizeof *matrix);
  matrix->comm = innerCommunicator(comm);
  matrix->rows = rows;
  matrix->owned = newArray(rows / size + (rank < rows % size));
  matrix->levels = newArray(rows / 100);
  matrix->assemble = assemble;
}

void skipsIfEmpty(struct Matrix *matrix) {
  if (matrix->owned->length == 0)
    return;
  // CHECK: :[[#@LINE+1]]:{{[0-9]+}}: warning: 'matrix->assemble' reaches 'MPI_Barrier' on only some
  matrix->assemble(matrix);
  // CHECK: note: 'rank' is set by 'MPI_Comm_rank' here
}

void testsGlobalSize(struct Matrix *matrix) {
  if (matrix->rows > 0)
    matrix->assemble(matrix);
}

void worksAlone(struct Matrix *matrix) {
  int rank;
  MPI_Comm_rank(matrix->comm, &rank);
  if (rank == 0) {
    struct Matrix *serial;
    create(MPI_COMM_SELF, matrix->rows, &serial);
    serial->assemble(serial);
  }
}
