// A `main` that ends with `exit`, and options that the root packs and the others unpack.
// REQUIRES: plugin
// RUN: %exits 1 mpi-lint check %s -- %mpi_includes | FileCheck %s --implicit-check-not=warning:
#include <mpi.h>
#include <stdlib.h>

int rank, steps, verbose;

static void run(void) {
  for (int step = 0; step < steps; ++step)
    MPI_Barrier(MPI_COMM_WORLD);
  if (rank != 1)
    // CHECK: :[[#@LINE+1]]:5: warning: 'MPI_Barrier' {{.*}} [divergent-collective]
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
  int packed[2];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) {
    if (argc < 2)
      exit(1);
    packed[0] = steps = atoi(argv[1]);
    packed[1] = verbose = argc > 2;
    MPI_Bcast(packed, 2, MPI_INT, 0, MPI_COMM_WORLD);
  } else {
    MPI_Bcast(packed, 2, MPI_INT, 0, MPI_COMM_WORLD);
    if (packed[1])
      verbose = packed[1];
    steps = packed[0];
  }
  run();
  MPI_Finalize();
  exit(0);
}
