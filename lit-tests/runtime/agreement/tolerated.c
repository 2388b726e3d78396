// Breaches of the standard that do no harm get one warning for each place, and the job goes on.
// RUN: %mpicc -g %s -o %t %link_runtime
// RUN: %exits 0 %mpiexec -n 3 %t | FileCheck %s --implicit-check-not mpi-lint:
// RUN: %exits 0 %on_nodes 0,1,0 %t | FileCheck %s --implicit-check-not mpi-lint:
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
  int rank, values[8] = {0}, sum = 1, ones[3] = {1, 1, 1}, offsets[3] = {0, 1, 2};
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);

  // CHECK: mpi-lint: warning: ranks disagree at collective #1 on MPI_COMM_WORLD [type-mismatch]
  // CHECK: ranks 1-2 {{ *}}MPI_Bcast(count=4, MPI_BYTE, root=0)
  // CHECK-NEXT: tolerated.c:[[@LINE+2]]
  for (int i = 0; i < 3; i++)
    MPI_Bcast(values, rank ? 4 : 1, rank ? MPI_BYTE : MPI_INT, 0, MPI_COMM_WORLD);

  // CHECK: mpi-lint: warning: ranks disagree at collective #4
  // CHECK: The use of MPI_IN_PLACE differs.
  MPI_Allreduce(rank ? ones : MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);

  // CHECK: mpi-lint: warning: ranks disagree at collective #5
  // CHECK: rank 2 sends other basic types than rank 0 expects.
  MPI_Gatherv(ones, 1, rank == 2 ? MPI_FLOAT : MPI_INT, values, ones, offsets, MPI_INT, 0,
              MPI_COMM_WORLD);

  // The same basic types, in another order.
  // CHECK: mpi-lint: warning: ranks disagree at collective #6
  // CHECK: The datatypes hold different basic types.
  MPI_Datatype parts[3] = {MPI_INT, MPI_FLOAT, MPI_INT}, pair;
  MPI_Type_create_struct(2, ones, (MPI_Aint[]){0, 4}, parts + (rank == 1), &pair);
  MPI_Type_commit(&pair);
  MPI_Bcast(values, 2, pair, 0, MPI_COMM_WORLD);
  MPI_Type_free(&pair);

  // CHECK: mpi-lint: warning: ranks disagree at collective #7
  // CHECK: An edge is listed by only one of its two ends.
  MPI_Comm graph;
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, rank == 1, offsets, ones, 0, offsets, ones,
                                 MPI_INFO_NULL, 0, &graph);
  MPI_Comm_free(&graph);

  // CHECK: mpi-lint: warning: in MPI_Scatter on rank 0, the send and receive buffers overlap
  // CHECK-SAME: [invalid-argument]
  // CHECK: tolerated.c:[[@LINE+1]]
  MPI_Scatter(values, 1, MPI_INT, values + 1, 1, MPI_INT, 0, MPI_COMM_WORLD);

  MPI_Finalize();
  return sum != 3;
}
