// A nonblocking reduction never waits at its start, and advances inside any call, as MPI's own do.
//
// RUN: %mpicc %s -o %t
// RUN: env MPILINT_OPTIONS=reproducible=ordered %mpiexec -n 2 mpi-lint run %t 2>&1 | FileCheck %s
// RUN: env MPILINT_OPTIONS=reproducible=ordered:check=0 %mpiexec -n 2 mpi-lint run %t 2>&1 \
// RUN:   | FileCheck %s
// CHECK-NOT: mpi-lint
// CHECK: all right

#include <assert.h>
#include <mpi.h>
#include <stdio.h>

enum { Count = 200000, Many = 500 };
enum Call { Recv, Probe, Iprobe, Ssend, Waitany, Barrier, Bcast, Split, Fence, Status, CallCount };

static double input[Count], output[Count];
static int rank;
static MPI_Win window;

static void meet(enum Call call) {
  const MPI_Comm world = MPI_COMM_WORLD;
  MPI_Request request;
  MPI_Comm part;
  int value = 0, flag = 0;
  if (call == Barrier) {
    MPI_Barrier(world);
  } else if (call == Bcast) {
    MPI_Bcast(&value, 1, MPI_INT, 1, world);
  } else if (call == Split) {
    MPI_Comm_split(world, 0, 0, &part);
    MPI_Comm_free(&part);
  } else if (call == Fence) {
    MPI_Win_fence(0, window);
  } else if (rank == (call == Ssend ? 0 : 1)) {
    MPI_Ssend(&value, 1, MPI_INT, 1 - rank, 0, world);
  } else if (call == Waitany || call == Status) {
    MPI_Irecv(&value, 1, MPI_INT, 1, 0, world, &request);
    while (call == Status && !flag)
      MPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE);
    MPI_Waitany(1, &request, &flag, MPI_STATUS_IGNORE);
  } else {
    if (call == Probe)
      MPI_Probe(1, 0, world, MPI_STATUS_IGNORE);
    while (call == Iprobe && !flag)
      MPI_Iprobe(1, 0, world, &flag, MPI_STATUS_IGNORE);
    MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, world, MPI_STATUS_IGNORE);
  }
}

static void subtract(void *in, void *inOut, int *count, MPI_Datatype *type) {
  int size;
  MPI_Type_size(*type, &size);
  for (size_t i = 0; i < *count * (size / sizeof(double)); ++i)
    ((double *)inOut)[i] = ((double *)in)[i] - ((double *)inOut)[i];
}

int main(void) {
  void *base;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Win_allocate(0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
  for (int i = 0; i < Count; ++i)
    input[i] = i + rank;

  // Rank 1 needs rank 0's help to finish, while rank 0 is in another call.
  for (int call = 0; call < CallCount; ++call) {
    MPI_Request request;
    output[Count - 1] = 0;
    MPI_Iallreduce(input, output, Count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
    if (rank == 1)
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    meet(call);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    assert(output[Count - 1] == 2 * Count - 1);
  }

  // Rank 0 starts them all, and frees what they need, before rank 1 starts any.
  MPI_Request requests[Many];
  MPI_Comm copy;
  MPI_Datatype pair;
  MPI_Op op;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  MPI_Type_contiguous(2, MPI_DOUBLE, &pair);
  MPI_Type_commit(&pair);
  MPI_Op_create(subtract, 0, &op);
  if (rank == 1)
    meet(Ssend);
  for (int i = 0; i < Many; ++i)
    MPI_Iallreduce(&input[2 * i], &output[2 * i], 1, pair, op, copy, &requests[i]);
  MPI_Op_free(&op);
  MPI_Type_free(&pair);
  MPI_Comm_free(&copy);
  if (rank == 0)
    meet(Ssend);
  MPI_Waitall(Many, requests, MPI_STATUSES_IGNORE);
  for (int i = 0; i < 2 * Many; ++i)
    assert(output[i] == -1);

  MPI_Win_free(&window);
  MPI_Finalize();
  if (rank == 0)
    puts("all right");
}
