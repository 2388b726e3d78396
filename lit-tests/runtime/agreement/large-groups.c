// A group that is too large to translate whole is still followed and compared.
// MPICH's ranks spin, so that many of them take too long.
// REQUIRES: openmpi
// RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir && %mpicc -g %s -o app
// RUN: %exits 66 %mpiexec -n 35 mpi-lint run ./app | FileCheck %s
#include <mpi.h>

static MPI_Group allBut(int rank) {
  MPI_Group world, group;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_excl(world, 1, &rank, &group);
  return group;
}

int main(void) {
  int rank = 0;
  MPI_Comm made = MPI_COMM_NULL;
  MPI_Init(0, 0);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_create(MPI_COMM_WORLD, allBut(7), &made);
  if (rank != 7) {
    MPI_Barrier(made);
    MPI_Comm_create_group(MPI_COMM_WORLD, allBut(7), 0, &made);
    MPI_Barrier(made);
  }
  // CHECK: error: ranks disagree at collective #2 on MPI_COMM_WORLD
  // CHECK: large-groups.c:[[#@LINE+1]]
  MPI_Comm_create(MPI_COMM_WORLD, allBut(rank == 3 ? 8 : 7), &made);
  MPI_Finalize();
}
