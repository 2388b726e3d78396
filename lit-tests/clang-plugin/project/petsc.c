// The shipped model of PETSc: objects carry their communicator, and local sizes vary.
// REQUIRES: plugin
// RUN: %clang -fsyntax-only -fplugin=%plugin %mpi_includes -I%include %s \
// RUN:   -Xclang -verify -Xclang -verify-ignore-unexpected=note
#include <mpi.h>

typedef struct Vector *Vec;
int VecCreateMPI(MPI_Comm comm, int local, int global, Vec *made);
int VecCreateSeq(MPI_Comm comm, int size, Vec *made);
int VecGetLocalSize(Vec x, int *size);
int VecGetSize(Vec x, int *size);
int VecNorm(Vec x, int kind, double *norm);
int VecStrideMax(Vec x, int start, int *index, double *value);
int VecDestroy(Vec *x);

void distributed(void) {
  Vec x;
  int local, global;
  double norm;
  VecCreateMPI(MPI_COMM_WORLD, -1, 100, &x);
  VecGetLocalSize(x, &local);
  VecGetSize(x, &global);
  if (global > 0)
    VecNorm(x, 1, &norm);
  while (norm > 1)
    VecNorm(x, 1, &norm);
  if (local > 0)
    VecNorm(x, 1, &norm); // expected-warning {{'VecNorm'}}
  VecStrideMax(x, global % 2, 0, &norm);
  VecStrideMax(x, local % 2, 0, &norm); // expected-warning {{'VecStrideMax'}}
  VecDestroy(&x);
}

void sequential(Vec whole) {
  int local;
  double norm;
  VecGetLocalSize(whole, &local);
  for (int block = 0; block < local; block++) {
    Vec x;
    VecCreateSeq(MPI_COMM_SELF, 3, &x);
    VecNorm(x, 1, &norm);
    VecDestroy(&x);
  }
}
