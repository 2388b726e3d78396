// Correct programs that notice if anything but their own MPI carries out their calls.
// RUN: %mpicc -O1 -w -pthread %s -lm -o %t
// RUN: %mpiexec -n 2 %t | sort > %t.native
// RUN: %exits 0 %mpiexec -n 2 mpi-lint run %t | sort | diff - %t.native
// RUN: %exits 0 %on_nodes 0,1 mpi-lint run %t | grep -v rounded | sort \
// RUN:   | diff - <(grep -v rounded %t.native)
// RUN: %exits 0 env MPILINT_OPTIONS=reproducible=exact %mpiexec -n 2 mpi-lint run %t \
// RUN:   | grep -v rounded | sort | diff - <(grep -v rounded %t.native)
// RUN: count 4 < %t.native
#define _GNU_SOURCE // NOLINT
#include <fenv.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static int rank;

/// Rank 0 makes only reductions, so those must move its large send along.
static void sendAdvancesInReductions(void) {
  static double strided[1 << 18];
  MPI_Datatype type;
  MPI_Request request;
  MPI_Type_vector(1 << 17, 1, 2, MPI_DOUBLE, &type);
  MPI_Type_commit(&type);
  if (rank == 0)
    MPI_Isend(strided, 1, type, 1, 0, MPI_COMM_WORLD, &request);
  else
    MPI_Irecv(strided, 1, type, 0, 0, MPI_COMM_WORLD, &request);
  for (double arrived = 0; arrived == 0;) {
    int done = 0;
    if (rank == 1)
      MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    else
      usleep(200);
    MPI_Allreduce(&(double){done}, &arrived, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Type_free(&type);
}

static void roundsAsTheLibraryDoes(void) {
  float values[2] = {rank ? 1e-10F : 1, rank ? 1 : 1e-10F};
  fesetround(rank ? FE_TOWARDZERO : FE_UPWARD);
  MPI_Allreduce(MPI_IN_PLACE, values, 2, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  fesetround(FE_TONEAREST);
  printf("%d rounded %a %a\n", rank, values[0], values[1]);
}

/// Long enough for a search for a deadlock, from one of our waits and from one of the library's.
static void waitsWithoutArithmetic(void) {
  feclearexcept(FE_ALL_EXCEPT);
  feenableexcept(FE_INEXACT);
  usleep(rank ? 0 : 600000);
  MPI_Barrier(MPI_COMM_WORLD);
  usleep(rank ? 600000 : 0);
  MPI_Sendrecv_replace(NULL, 0, MPI_INT, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD,
                       MPI_STATUS_IGNORE);
  fedisableexcept(FE_INEXACT);
}

static void *freeSoon(void *comm) {
  usleep(200000);
  MPI_Comm_free(comm);
  return NULL;
}

static void receivesOnAFreedCommunicator(void) {
  int value = rank;
  MPI_Comm comm;
  pthread_t other;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  if (rank == 0) {
    pthread_create(&other, NULL, freeSoon, &comm);
    MPI_Recv(&value, 1, MPI_INT, 1, 0, comm, MPI_STATUS_IGNORE);
    pthread_join(other, NULL);
  } else {
    usleep(700000);
    MPI_Send(&value, 1, MPI_INT, 0, 0, comm);
    MPI_Comm_free(&comm);
  }
  printf("%d received %d\n", rank, value);
}

int main(int argc, char **argv) {
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  sendAdvancesInReductions();
  roundsAsTheLibraryDoes();
  waitsWithoutArithmetic();
  receivesOnAFreedCommunicator();
  return MPI_Finalize();
}
