// Each field that must agree, made to differ on rank 1. The report names it and shows both sides.
// RUN: %mpicc -g %s -o %t %link_runtime
// DEFINE: %{case} =
// DEFINE: %{job} = %mpiexec -n 3
// DEFINE: %{fails} = %exits 66 %{job} %t %{case} | FileCheck %s --check-prefixes ERROR,%{case}
// ERROR: mpi-lint: error: ranks disagree at collective #{{[0-9]+}} on {{.*}} [collective-mismatch]
#include <mpi.h>
#include <string.h>

static void keep(void *in, void *inout, int *length, MPI_Datatype *type) {}

int main(int argc, char **argv) {
  int rank, in[16] = {0}, out[16], ones[3] = {1, 1, 1}, offsets[3] = {0, 2, 4};
  MPI_Comm world = MPI_COMM_WORLD, made;
  MPI_Request requests[2];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(world, &rank);
  const int odd = rank == 1;
#define CASE(name) if (strcmp(argv[1], #name) == 0)

  // REDEFINE: %{case} = CALL
  // RUN: %{fails}
  // REDEFINE: %{job} = %on_nodes 0,1,0
  // RUN: %{fails}
  // REDEFINE: %{job} = %mpiexec -n 3
  // CALL: ranks 0,2 {{ *}}MPI_Allreduce(count=1, MPI_INT, MPI_SUM)
  // CALL-NEXT: main {{ *}}mismatches.c:[[@LINE+7]]
  // CALL: rank 1 {{ *}}MPI_Barrier()
  // CALL-NEXT: main {{ *}}mismatches.c:[[@LINE+3]]
  CASE(CALL) {
    if (odd)
      MPI_Barrier(world);
    else
      MPI_Allreduce(in, out, 1, MPI_INT, MPI_SUM, world);
  }

  // REDEFINE: %{case} = FINALIZE
  // RUN: %{fails}
  // FINALIZE: rank 1 {{ *}}MPI_Finalize()
  CASE(FINALIZE) if (!odd) MPI_Comm_dup(world, &made);

  // REDEFINE: %{case} = ROOT
  // RUN: %{fails}
  // ROOT: rank 1 {{ *}}MPI_Bcast(count=0, MPI_INT, root=2)
  // ROOT: The root differs.
  CASE(ROOT) MPI_Bcast(in, 0, MPI_INT, 2 * odd, world);

  // REDEFINE: %{case} = OP
  // RUN: %{fails}
  // OP: rank 1 {{ *}}MPI_Scan(count=1, MPI_INT, a non-commutative user op)
  // OP: The op differs.
  CASE(OP) {
    MPI_Op op;
    MPI_Op_create(keep, !odd, &op);
    MPI_Scan(in, out, 1, MPI_INT, op, world);
  }

  // REDEFINE: %{case} = TYPE
  // RUN: %{fails}
  // TYPE: The datatype differs.
  CASE(TYPE) MPI_Allreduce(in, out, 1, odd ? MPI_FLOAT : MPI_INT, MPI_SUM, world);

  // REDEFINE: %{case} = SIDES
  // RUN: %{fails}
  // SIDES: ranks 0-2 {{ *}}MPI_Allgather(send count=1, MPI_INT, receive count=2, MPI_INT)
  // SIDES: The counts differ
  CASE(SIDES) MPI_Allgather(in, 1, MPI_INT, out, 2, MPI_INT, world);

  // REDEFINE: %{case} = GATHERV
  // RUN: %{fails}
  // GATHERV: rank 1 sends 8 bytes to rank 2, which expects 4.
  CASE(GATHERV) MPI_Gatherv(in, 1 + odd, MPI_INT, out, ones, offsets, MPI_INT, 2, world);

  // Every rank's totals are right, and only the pairs are wrong.
  // REDEFINE: %{case} = ALLTOALLV
  // REDEFINE: %{job} = %on_nodes 0,1,0
  // RUN: %{fails}
  // REDEFINE: %{job} = %mpiexec -n 3
  // ALLTOALLV: rank 1 sends 0 bytes to rank 0, which expects 4.
  CASE(ALLTOALLV) {
    int sent[3][3] = {{1, 1, 1}, {0, 1, 2}, {2, 1, 0}};
    MPI_Alltoallv(in, sent[rank], offsets, MPI_INT, out, ones, offsets, MPI_INT, world);
  }

  // REDEFINE: %{case} = SCATTERED
  // RUN: %{fails}
  // SCATTERED: The receive counts differ.
  CASE(SCATTERED) {
    int counts[3] = {1 + odd, 2 - odd, 1};
    MPI_Reduce_scatter(in, out, counts, MPI_INT, MPI_SUM, world);
  }

  // REDEFINE: %{case} = NEIGHBOR
  // RUN: %{fails}
  // NEIGHBOR: rank 1 sends 8 bytes to rank 0, which expects 4.
  CASE(NEIGHBOR) {
    MPI_Cart_create(world, 1, (int[]){3}, (int[]){0}, 0, &made);
    MPI_Neighbor_allgatherv(in, 1 + odd, MPI_INT, out, ones, offsets, MPI_INT, made);
  }

  // REDEFINE: %{case} = DIMS
  // RUN: %{fails}
  // DIMS: rank 1 {{ *}}MPI_Cart_create(number of dimensions=2, dims=[1,3], periods=[1,0],
  // reorder=0) DIMS: The dims differ
  CASE(DIMS) MPI_Cart_create(world, 2, (int[]){3 - 2 * odd, 1 + 2 * odd}, (int[]){7, 0}, 0, &made);

  // REDEFINE: %{case} = GROUP
  // RUN: %{fails}
  // GROUP: The members of a group pass different groups.
  CASE(GROUP) {
    MPI_Group all, some;
    MPI_Comm_group(world, &all);
    MPI_Group_incl(all, 2, (int[]){odd, !odd}, &some);
    MPI_Comm_create(world, some, &made);
  }

  // REDEFINE: %{case} = INTER
  // RUN: %{fails}
  // INTER: rank 0 {{ *}}MPI_Bcast(count=1, MPI_INT, root=0)
  // INTER: rank 2 {{ *}}MPI_Bcast(count=1, MPI_INT, root=MPI_ROOT)
  // INTER: The root differs: one group names a rank of the other that passes MPI_PROC_NULL.
  CASE(INTER) {
    MPI_Comm side;
    MPI_Comm_split(world, rank > 0, 0, &side);
    MPI_Intercomm_create(side, 0, world, rank == 0, 0, &made);
    MPI_Bcast(in, 1, MPI_INT, rank == 0 ? 0 : odd ? MPI_PROC_NULL : MPI_ROOT, made);
  }

  // REDEFINE: %{case} = FENCE
  // RUN: %{fails}
  // FENCE: The MPI_MODE_NOPRECEDE or MPI_MODE_NOSUCCEED differs.
  CASE(FENCE) {
    MPI_Win window;
    void *memory;
    MPI_Win_allocate(4, 1, MPI_INFO_NULL, world, &memory, &window);
    MPI_Win_fence(odd ? MPI_MODE_NOPRECEDE : 0, window);
  }

  // REDEFINE: %{case} = FILE
  // RUN: %{fails}
  // FILE: rank 1 {{ *}}MPI_File_open(access mode=
  // FILE: The access mode differs.
  CASE(FILE) {
    MPI_File file;
    MPI_File_open(world, argv[0], MPI_MODE_RDONLY | (odd ? MPI_MODE_APPEND : 0), MPI_INFO_NULL,
                  &file);
  }

  // REDEFINE: %{case} = MIXED
  // RUN: %{fails}
  // MIXED: rank 1 {{ *}}MPI_Ibarrier()
  CASE(MIXED) {
    if (odd) {
      MPI_Ibarrier(world, requests);
      MPI_Wait(requests, MPI_STATUS_IGNORE);
    } else {
      MPI_Barrier(world);
    }
  }

  // These complete, and the communicator has no later call that waits.
  // REDEFINE: %{case} = SWAPPED
  // RUN: %{fails}
  // REDEFINE: %{job} = %on_nodes 0,1,2
  // RUN: %{fails}
  // SWAPPED: rank 1 {{ *}}MPI_Iallreduce(count=1, MPI_INT, MPI_MAX)
  // SWAPPED: The op differs.
  CASE(SWAPPED) {
    MPI_Status statuses[2];
    MPI_Comm_dup(world, &made);
    for (int i = 0; i < 2; i++)
      MPI_Iallreduce(in, out + i, 1, MPI_INT, i == odd ? MPI_SUM : MPI_MAX, made, requests + i);
    MPI_Waitall(2, requests, statuses);
    MPI_Comm_free(&made);
  }

  MPI_Finalize();
  return 0;
}
// ERROR-NOT: mpi-lint: error
