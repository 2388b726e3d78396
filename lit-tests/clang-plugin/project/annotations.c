// Each annotation, beside the same code without it.
// REQUIRES: plugin
// RUN: %clang -fsyntax-only -fplugin=%plugin %mpi_includes -I%include %s \
// RUN:   -Xclang -verify -Xclang -verify-ignore-unexpected=note
#include <mpi.h>
#include <mpilint/annotate.h>

MPILINT_COLLECTIVE MPILINT_UNIFORM int globalSum(int x, MPILINT_COMM MPI_Comm comm);
MPILINT_COLLECTIVE void share(void *data, MPILINT_MUST_AGREE int root);
MPILINT_RANK_DEPENDENT int cellCount(void);
MPILINT_ENDS_JOB void die(void);
void unknown(void);
void getSizes(MPILINT_RANK_DEPENDENT int *local, MPILINT_UNIFORM int *global);

struct Mesh {
  MPILINT_RANK_DEPENDENT int cells;
  MPILINT_UNIFORM int dimension;
};

void functions(void) {
  if (cellCount() > 0)
    globalSum(1, MPI_COMM_WORLD); // expected-warning {{'globalSum'}}
  if (cellCount() > 0)
    globalSum(1, MPI_COMM_SELF);
  if (globalSum(cellCount(), MPI_COMM_WORLD) > 0)
    MPI_Barrier(MPI_COMM_WORLD);
  share(0, cellCount()); // expected-warning {{'share'}}
  share(0, 1);
}

void endsJob(void) {
  if (cellCount() < 0) {
    die();
    return;
  }
  MPI_Barrier(MPI_COMM_WORLD);
  if (cellCount() < 0) {
    unknown();
    return;
  }
  MPI_Barrier(MPI_COMM_WORLD); // expected-warning {{'MPI_Barrier'}}
}

void parameters(void) {
  int local = 0;
  int global = cellCount();
  getSizes(&local, &global);
  if (global)
    MPI_Barrier(MPI_COMM_WORLD);
  if (local)
    MPI_Barrier(MPI_COMM_WORLD); // expected-warning {{'MPI_Barrier'}}
}

void variables(struct Mesh *mesh) {
  MPILINT_UNIFORM int evenShare = cellCount();
  mesh->dimension = cellCount();
  if (mesh->dimension || evenShare || MPILINT_ASSUME_UNIFORM(cellCount() > 0))
    MPI_Barrier(MPI_COMM_WORLD);
  if (mesh->cells)
    MPI_Barrier(MPI_COMM_WORLD); // expected-warning {{'MPI_Barrier'}}
}
