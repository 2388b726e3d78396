// What check=2 adds. The same program is silent by default.
// RUN: %mpicc -g -w %s -o %t
// RUN: %exits 0 %mpiexec -n 2 mpi-lint run %t | count 0
// RUN: %exits 0 env MPILINT_OPTIONS=check=2:device_buffers=no %mpiexec -n 2 mpi-lint run %t \
// RUN:   | FileCheck %s --implicit-check-not=mpi-lint:
// clang-format off
#include <mpi.h>

#define WORLD MPI_COMM_WORLD
static int rank, data[64];

// CHECK: mpi-lint: warning: rank 0 changed or freed the buffer of an MPI_Isend before that was complete [buffer-in-use]
// CHECK: thorough.c:[[#@LINE+5]]
static void changedSend(void) {
  MPI_Request request;
  if (rank == 1)
    return (void)MPI_Recv(data, 4, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
  MPI_Isend(data, 4, MPI_INT, 1, 1, WORLD, &request);
  ++data[3];
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

// CHECK: mpi-lint: warning: rank 1 has MPI_Irecv write to memory that a pending MPI_Irecv still writes to [buffer-in-use]
// CHECK: thorough.c:[[#@LINE+7]]
// CHECK: thorough.c:[[#@LINE+7]]
static void overlappingReceives(void) {
  MPI_Request requests[2];
  for (int i = 0; i < 2 && rank == 0; ++i)
    MPI_Send(data, 4, MPI_INT, 1, 2, WORLD);
  if (rank == 1) {
    MPI_Irecv(data, 4, MPI_INT, 0, 2, WORLD, &requests[0]);
    MPI_Irecv(data + 3, 4, MPI_INT, 0, 2, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
}

// CHECK: mpi-lint: warning: rank 1 changed or freed the buffer of an MPI_Iallreduce before that was complete [buffer-in-use]
static void changedCollective(void) {
  MPI_Request request;
  MPI_Iallreduce(data, data + 8, 4, MPI_INT, MPI_SUM, WORLD, &request);
  if (rank == 1)
    ++data[0];
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

// CHECK: mpi-lint: warning: rank 0 changed or freed the buffer of an MPI_Put before that was complete [buffer-in-use]
static void changedPut(void) {
  int *memory;
  MPI_Win window;
  MPI_Win_allocate(64, 4, MPI_INFO_NULL, WORLD, &memory, &window);
  MPI_Win_fence(0, window);
  if (rank == 0) {
    MPI_Put(data, 4, MPI_INT, 1, 0, 4, MPI_INT, window);
    ++data[1];
  }
  MPI_Win_fence(0, window);
  ++data[1];
  MPI_Win_free(&window);
}

// CHECK: mpi-lint: warning: rank 0 uses the tag 40000; this MPI takes tags up to {{[0-9]+}}, but another may stop at 32767 [large-tag]
static void largeTag(void) {
  if (rank == 0)
    MPI_Send(data, 1, MPI_INT, 1, 40000, WORLD);
  else
    MPI_Recv(data, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
}

// Columns that interleave share no byte, and two sends may read the same ones.
static void legalBuffers(void) {
  MPI_Datatype column;
  MPI_Request requests[4];
  MPI_Type_vector(4, 1, 2, MPI_INT, &column);
  MPI_Type_commit(&column);
  for (int i = 0; i < 2; ++i) {
    MPI_Irecv(data + i, 1, column, 1 - rank, 3, WORLD, &requests[i]);
    MPI_Isend(data + 16, 1, column, 1 - rank, 3, WORLD, &requests[2 + i]);
  }
  ++data[17];
  MPI_Type_free(&column);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

// CHECK: mpi-lint: warning: {{.*}} [relies-on-buffering]
// CHECK: bothSendFirst thorough.c:[[#@LINE+3]]
static void bothSendFirst(void) {
  int sent = 70 + rank;
  MPI_Send(&sent, 1, MPI_INT, 1 - rank, 4, WORLD);
  sent = 0;
  MPI_Recv(data, 1, MPI_INT, 1 - rank, 4, WORLD, MPI_STATUS_IGNORE);
  if (data[0] != 71 - rank)
    MPI_Abort(WORLD, 1);
}

// CHECK: mpi-lint: warning: rank 1 frees a receive that it has not completed{{.*}} [invalid-argument]
static void freedReceive(void) {
  MPI_Request request;
  if (rank == 0)
    return (void)MPI_Ssend(data, 1, MPI_INT, 1, 5, WORLD);
  MPI_Irecv(data + 40, 1, MPI_INT, 0, 5, WORLD, &request);
  MPI_Request_free(&request);
}

// CHECK: mpi-lint: warning: ranks 0-1 never freed 1 group from one place [handle-leak]
// CHECK: oneHandle thorough.c:[[#@LINE+3]]
static void oneHandle(void) {
  MPI_Group group;
  MPI_Comm_group(WORLD, &group);
}

int main(int argc, char **argv) {
  void (*const parts[])(void) = {changedSend, overlappingReceives, changedCollective, changedPut,
                                 largeTag,    legalBuffers,        bothSendFirst,     freedReceive,
                                 oneHandle};
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  for (unsigned i = 0; i < sizeof parts / sizeof *parts; ++i) {
    parts[i]();
    MPI_Barrier(WORLD);
  }
  MPI_Finalize();
}
