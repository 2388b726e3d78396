// Faults in one rank's own arguments are named with their line, unless it asked for error codes.
// RUN: %mpicc -g %s -o %t %link_runtime
// DEFINE: %{case} =
// DEFINE: %{fails} = %exits 66 %mpiexec -n 2 %t %{case} | FileCheck %s --check-prefix %{case}
// RUN: %exits 0 %mpiexec -n 2 %t codes | count 0
#include <mpi.h>
#include <stddef.h>
#include <string.h>

int main(int argc, char **argv) {
  int rank, in[4] = {0}, out[4], rejected = 0;
  MPI_Comm world = MPI_COMM_WORLD;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(world, &rank);
  const int wantsCodes = strcmp(argv[1], "codes") == 0;
  if (wantsCodes) {
    MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  }
#define FATAL(name, call) (void)(rank == 1 && strcmp(argv[1], #name) == 0 && call)
#define CASE(name, call) FATAL(name, call), rejected += rank == 1 && wantsCodes && call

  // REDEFINE: %{case} = ROOT
  // RUN: %{fails}
  // ROOT: error: in MPI_Bcast on rank 1, the root is 2, but the ranks go from 0 to 1
  // ROOT: main {{ *}}local-faults.c:[[@LINE+1]]
  CASE(ROOT, MPI_Bcast(in, 1, MPI_INT, 2, world));

  // REDEFINE: %{case} = COUNT
  // RUN: %{fails}
  // COUNT: error: in MPI_Gatherv on rank 1, the receive count of block 1 is -3
  CASE(COUNT, MPI_Gatherv(in, 1, MPI_INT, out, (int[]){1, -3}, in, MPI_INT, 1, world));

  // REDEFINE: %{case} = TYPE
  // RUN: %{fails}
  // TYPE: error: in MPI_Gather on rank 1, the send datatype is null
  CASE(TYPE, MPI_Gather(in, 1, MPI_DATATYPE_NULL, out, 1, MPI_INT, 0, world));

  // REDEFINE: %{case} = MISFIT
  // RUN: %{fails}
  // MISFIT: error: in MPI_Allreduce on rank 1, MPI_BOR is not defined for a reduction of MPI_FLOAT
  CASE(MISFIT, MPI_Allreduce(in, out, 1, MPI_FLOAT, MPI_BOR, world));

  // REDEFINE: %{case} = SAME
  // RUN: %{fails}
  // SAME: error: in MPI_Allreduce on rank 1, the send and receive buffers are the same
  CASE(SAME, MPI_Allreduce(in, in, 2, MPI_INT, MPI_SUM, world));

  // REDEFINE: %{case} = COMM
  // RUN: %{fails}
  // COMM: error: in MPI_Barrier on rank 1, the communicator is null
  CASE(COMM, MPI_Barrier(MPI_COMM_NULL));

  // REDEFINE: %{case} = PLACE
  // RUN: %{fails}
  // PLACE: the send buffer is MPI_IN_PLACE, which only the root (0) may pass
  FATAL(PLACE, MPI_Reduce(MPI_IN_PLACE, out, 1, MPI_INT, MPI_SUM, 0, world));

  // REDEFINE: %{case} = BUFFER
  // RUN: %{fails}
  // BUFFER: error: in MPI_Alltoall on rank 1, the receive buffer is null
  FATAL(BUFFER, MPI_Alltoall(in, 1, MPI_INT, NULL, 1, MPI_INT, world));

  // The rejected calls took no number, so this one still matches.
  MPI_Allreduce(MPI_IN_PLACE, &rejected, 1, MPI_INT, MPI_SUM, world);
  MPI_Finalize();
  return rejected != 6;
}
