// What a job that ends well has left behind gets one warning for each place, by default.
// RUN: %mpicc -g %s -o %t
// RUN: %exits 0 %mpiexec -n 3 mpi-lint run %t | FileCheck %s --implicit-check-not=mpi-lint:
// RUN: %exits 0 %on_nodes 0,1,0 mpi-lint run %t | FileCheck %s --implicit-check-not=mpi-lint:
// clang-format off
#include <mpi.h>

#define WORLD MPI_COMM_WORLD
static int rank;
static double buffer[64];

// CHECK: mpi-lint: warning: a message was sent as MPI_FLOAT and received as MPI_INT [message-type-mismatch]
// CHECK-NEXT: ranks 1-2 MPI_Send(to rank 0, tag 1) on MPI_COMM_WORLD, as MPI_FLOAT
// CHECK-NEXT: otherType left-behind.c:[[#@LINE+7]]
// CHECK: rank 0 MPI_Recv(from rank 1, tag 1) on MPI_COMM_WORLD, as MPI_INT
// CHECK-NEXT: otherType left-behind.c:[[#@LINE+3]]
static void otherType(void) {
  for (int i = 0; i < 2 && rank == 0; ++i)
    MPI_Recv(buffer, 8, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, MPI_STATUS_IGNORE);
  if (rank != 0)
    MPI_Send(buffer, 4, MPI_FLOAT, 0, 1, WORLD);
}

// CHECK: mpi-lint: warning: rank 1 never completed an MPI_Isend [unfinished-request]
// CHECK-NEXT: rank 1 MPI_Isend(to rank 0, tag 2, 8 bytes)
// CHECK-NEXT: droppedSends left-behind.c:[[#@LINE+6]]
// CHECK: 5 in all from this place
static void droppedSends(void) {
  MPI_Request request;
  for (int i = 0; i < 5; ++i)
    if (rank == 1)
      MPI_Isend(buffer, 1, MPI_DOUBLE, 0, 2, WORLD, &request);
    else if (rank == 0)
      MPI_Recv(buffer, 1, MPI_DOUBLE, 1, 2, WORLD, MPI_STATUS_IGNORE);
}

// CHECK: mpi-lint: warning: rank 2 sent a message that was never received [unreceived-message]
// CHECK-NEXT: rank 2 MPI_Send(to rank 1, tag 3) on MPI_COMM_WORLD
// CHECK-NEXT: oneTooMany left-behind.c:[[#@LINE+4]]
static void oneTooMany(void) {
  if (rank == 2) {
    MPI_Send(buffer, 1, MPI_INT, 1, 3, WORLD);
    MPI_Send(buffer, 1, MPI_INT, 1, 3, WORLD);
  } else if (rank == 1) {
    MPI_Recv(buffer, 1, MPI_INT, 2, 3, WORLD, MPI_STATUS_IGNORE);
  }
}

// CHECK: mpi-lint: warning: ranks 0-2 never freed up to 1000 datatypes from one place [handle-leak]
// CHECK-NEXT: MPI_Type_contiguous, 1000 live
// CHECK-NEXT: leaks left-behind.c:[[#@LINE+5]]
static void leaks(void) {
  MPI_Datatype type;
  MPI_Comm few;
  for (int i = 0; i < 1000; ++i)
    MPI_Type_contiguous(2, MPI_INT, &type);
  for (int i = 0; i < 2000; ++i) {
    MPI_Type_vector(2, 1, 2, MPI_INT, &type);
    MPI_Type_free(&type);
  }
  MPI_Comm_dup(WORLD, &few);
}

static void legalMessages(void) {
  const int next = (rank + 1) % 3, last = (rank + 2) % 3;
  const int lengths[] = {1, 1};
  const MPI_Aint offsets[] = {0, 8};
  const MPI_Datatype parts[] = {MPI_INT, MPI_DOUBLE};
  MPI_Datatype column, mixed, empty;
  MPI_Request request;
  MPI_Type_vector(4, 1, 2, MPI_DOUBLE, &column);
  MPI_Type_create_struct(2, lengths, offsets, parts, &mixed);
  MPI_Type_commit(&column);
  MPI_Type_commit(&mixed);
  MPI_Type_contiguous(0, mixed, &empty);
  MPI_Type_commit(&empty);
  // Another layout, the start of a struct, packed data, and nothing at all.
  MPI_Sendrecv(buffer, 1, column, next, 4, buffer + 16, 9, MPI_DOUBLE, last, 4, WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(buffer, 1, MPI_INT, next, 5, buffer + 16, 1, mixed, last, 5, WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(buffer, 2, MPI_INT, next, 6, buffer + 16, 64, MPI_PACKED, last, 6, WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(buffer, 0, MPI_CHAR, next, 7, buffer + 16, 1, MPI_INT, last, 7, WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(buffer, 1, empty, next, 7, buffer + 16, 1, empty, last, 7, WORLD, MPI_STATUS_IGNORE);
  MPI_Isend(buffer, 1, MPI_INT, next, 8, WORLD, &request);
  MPI_Request_free(&request);
  MPI_Recv(buffer + 16, 1, MPI_INT, last, 8, WORLD, MPI_STATUS_IGNORE);
  MPI_Irecv(buffer + 16, 1, MPI_INT, last, 9, WORLD, &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  otherType();
  droppedSends();
  oneTooMany();
  leaks();
  legalMessages();
  MPI_Finalize();
}
