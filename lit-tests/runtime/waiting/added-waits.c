// The waits that the runtime adds do not hang or end a job that would finish without them.
// clang-format off
// RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir && %mpicc -g %s -o app
// RUN: %exits 0 env MPILINT_OPTIONS=timeout=0.4 %mpiexec -n 2 mpi-lint run ./app poll | FileCheck %s --check-prefix=POLL
// RUN: %exits 0 env MPILINT_OPTIONS=timeout=5:on_timeout=abort %mpiexec -n 2 mpi-lint run ./app suspend | count 0
// RUN: %exits 0 env MPILINT_OPTIONS=barrier=0:reproducible=ordered %mpiexec -n 2 mpi-lint run ./app reduce | count 0
#include <mpi.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
static int rank, value;

// POLL: mpi-lint: note: its own wait may be holding the job up
static void pollBeforeBroadcast(void) {
  if (rank == 1) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&value, 1, MPI_INT, 0, 0, WORLD, &request);
    for (int done = 0; !done; usleep(100))
      MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  }
  MPI_Bcast(&value, 1, MPI_INT, 0, WORLD);
  if (rank == 0)
    MPI_Send(&value, 1, MPI_INT, 1, 0, WORLD);
}

// Rank 0 is stopped in its wait, for longer than the timeout.
static void suspend(void) {
  int process = getpid();
  MPI_Bcast(&process, 1, MPI_INT, 0, WORLD);
  if (rank == 1) {
    usleep(100000);
    kill(process, SIGSTOP);
    usleep(5200000);
    kill(process, SIGCONT);
    usleep(100000);
  }
  MPI_Barrier(WORLD);
}

// Rank 1 needs rank 0's share of the reduction while that is in the barrier.
static void reduceAcrossBarrier(void) {
  enum { Count = 1 << 17 };
  static double in[Count], out[Count];
  MPI_Comm other = MPI_COMM_NULL;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Comm_dup(WORLD, &other);
  usleep(rank * 100000);
  MPI_Iallreduce(in, out, Count, MPI_DOUBLE, MPI_SUM, WORLD, &request);
  if (rank == 0)
    MPI_Barrier(other);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (rank == 1)
    MPI_Barrier(other);
  MPI_Comm_free(&other);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  if (strcmp(argv[1], "poll") == 0)
    pollBeforeBroadcast();
  else if (strcmp(argv[1], "suspend") == 0)
    suspend();
  else
    reduceAcrossBarrier();
  MPI_Finalize();
}
