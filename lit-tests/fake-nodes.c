// The suite's fake nodes place ranks as asked.
// RUN: %mpicc %s -o %t
// RUN: %on_nodes 0,1,1,2,0,1 %t | FileCheck %s
// RUN: %exits 0 %mpiexec -n 3 %t | FileCheck %s --check-prefix=ONE
// CHECK: leaders: 0 1 1 3 0 1
// ONE: leaders: 0 0 0
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
  int rank, size, leader, leaders[8];
  MPI_Comm node;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Allreduce(&rank, &leader, 1, MPI_INT, MPI_MIN, node);
  MPI_Gather(&leader, 1, MPI_INT, leaders, 1, MPI_INT, 0, MPI_COMM_WORLD);
  if (rank == 0) {
    printf("leaders:");
    for (int i = 0; i < size; ++i)
      printf(" %d", leaders[i]);
    printf("\n");
  }
  MPI_Finalize();
}
