// Nonblocking operations that are under way during a collective, or at the end.
// RUN: %mpicc -g %s -o %t
// RUN: %exits 0 env OMPI_MCA_btl_vader_single_copy_mechanism=none \
// RUN:   %mpiexec -n 2 mpi-lint run %t send | count 0
// RUN: %exits 0 %mpiexec -n 4 mpi-lint run %t duplicates | count 0
// RUN: %exits 0 %mpiexec -n 2 mpi-lint run %t unfinished | FileCheck %s
#include <mpi.h>
#include <unistd.h>

static int rank;

/// Rank 1 comes to the barrier only after rank 0, waiting there, has moved its send along.
static void sendDuringBarrier(void) {
  static char large[4 << 20];
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank == 0)
    MPI_Isend(large, sizeof large, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &request);
  else
    MPI_Recv(large, sizeof large, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/// Open MPI hangs if ranks have advanced the nonblocking ones unevenly, as our wait makes them.
static void duplicateBesideOthers(void) {
  enum { Count = 6 };
  MPI_Comm copies[Count + 1];
  MPI_Request requests[Count];
  usleep(2000 * (unsigned)rank);
  for (int i = 0; i < Count; i++)
    MPI_Comm_idup(MPI_COMM_WORLD, &copies[i], &requests[i]);
  MPI_Comm_dup(MPI_COMM_WORLD, &copies[Count]);
  MPI_Allreduce(MPI_IN_PLACE, (int[16]){0}, 16, MPI_INT, MPI_SUM, copies[Count]);
  for (int i = 0; i < Count; i++)
    MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
  for (int i = 0; i <= Count; i++)
    MPI_Comm_free(&copies[i]);
}

static void leaveUnfinished(void) {
  MPI_Request request;
  // CHECK: mpi-lint: warning: {{.*}} [unfinished-collective]
  // CHECK: pending-operations.c:[[#@LINE+1]]
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int done = 0; !done;)
    MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (argv[1][0] == 's')
    sendDuringBarrier();
  else if (argv[1][0] == 'u')
    leaveUnfinished();
  else
    for (int turn = 0; turn < 20; turn++)
      duplicateBesideOthers();
  return MPI_Finalize();
}
