// A coordinate differs on its own part of the grid and on the whole job, and may not on others.
// REQUIRES: plugin
// RUN: %exits 1 mpi-lint check %s -- %mpi_includes | FileCheck %s --implicit-check-not=warning:
#include <mpi.h>

MPI_Comm acrossBands;
int band;
struct Transform {
  MPI_Comm comm;
};

void divide(MPI_Comm grid) {
  int kept[2] = {1, 0};
  MPI_Cart_sub(grid, kept, &acrossBands);
  MPI_Comm_rank(acrossBands, &band);
}

void onAnotherPart(struct Transform *transform) {
  if (band == 0)
    MPI_Barrier(transform->comm);
}

void onItsOwnPart(void) {
  if (band == 0)
    // CHECK: grid-coordinates.c:[[@LINE+1]]:5: warning:
    MPI_Barrier(acrossBands);
}

void onTheJob(void) {
  if (band == 0)
    // CHECK: grid-coordinates.c:[[@LINE+1]]:5: warning:
    MPI_Barrier(MPI_COMM_WORLD);
}

struct Grid {
  MPI_Comm plane;
  int layer;
};

void place(struct Grid *grid, MPI_Comm cube) {
  int rank, at[3];
  MPI_Comm_rank(cube, &rank);
  MPI_Cart_coords(cube, rank, 3, at);
  grid->layer = at[2];
}

void inOneLayer(struct Grid *grid) {
  if (grid->layer == 0)
    MPI_Barrier(grid->plane);
  if (grid->layer == 0)
    // CHECK: grid-coordinates.c:[[@LINE+1]]:5: warning:
    MPI_Barrier(MPI_COMM_WORLD);
}

void inARange(MPI_Comm all, MPI_Comm some, int members, int width) {
  int rank;
  MPI_Comm_rank(all, &rank);
  if (rank < members)
    MPI_Barrier(some);
  if (rank / width == 0)
    MPI_Barrier(some);
  if (rank < members + 1)
    // CHECK: grid-coordinates.c:[[@LINE+1]]:5: warning:
    MPI_Barrier(all);
}
