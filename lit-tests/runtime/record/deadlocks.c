// Each kind of deadlock is proven under default options, and its pattern is named.
// RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir && %mpicc -g -I%include %s -o app
// RUN: %exits 66 %mpiexec -n 2 mpi-lint run ./app tag | FileCheck %s --check-prefixes=ONCE,TAG
// RUN: %exits 1 mpi-lint report | FileCheck %s --check-prefixes=ONCE,TAG
// RUN: %exits 66 %on_nodes 0,1,1 mpi-lint run ./app ring | FileCheck %s --check-prefixes=ONCE,RING
// RUN: %exits 66 %on_nodes 0,1 mpi-lint run ./app order | FileCheck %s --check-prefixes=ONCE,ORDER
// RUN: %exits 66 %mpiexec -n 3 mpi-lint run ./app gone | FileCheck %s --check-prefixes=ONCE,GONE
// RUN: %exits 66 %mpiexec -n 2 mpi-lint run ./app close | FileCheck %s --check-prefixes=ONCE,CLOSE
// RUN: %exits 0 %on_nodes 0,1 mpi-lint run ./app buffering | FileCheck %s --check-prefix=BUFFER
#include <mpi.h>
#include <mpilint/label.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// ONCE: mpi-lint: error: deadlock: {{.*}} [deadlock]
static int rank, size, value;

static void wrongTag(void) {
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPILINT_LABEL("panel %d", rank + 3);
  if (rank == 0) {
    MPI_Irecv(&value, 1, MPI_INT, 1, 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(&size, 1, MPI_INT, 1, 2, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses);
    // TAG:      rank 0 MPI_Waitall
    // TAG-NEXT: wrongTag deadlocks.c:[[@LINE-2]]
    // TAG:      label 'panel 3'
    // TAG-NEXT: pending: MPI_Irecv(from rank 1, tag 2, 4 bytes) on MPI_COMM_WORLD, started at
    // TAG-SAME: deadlocks.c:[[@LINE-6]]
    // TAG-NEXT: waiting for rank 1
  } else {
    MPI_Send(&value, 1, MPI_INT, 0, 1, MPI_COMM_WORLD);
    MPI_Send(&value, 1, MPI_INT, 0, 17, MPI_COMM_WORLD);
    // TAG:      has another tag:
    // TAG-NEXT: from rank 1 to rank 0, tag 17, on MPI_COMM_WORLD, sent at deadlocks.c:[[@LINE-2]]
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

static void sendRing(void) {
  MPI_Ssend(&value, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD);
  // RING: MPI_Ssend(to rank 1, tag 0, 4 bytes)
  // RING: deadlocks.c:[[@LINE-2]]
  // RING: main deadlocks.c:
  // RING: Ranks wait in a cycle: 0 -> 1 -> 2 -> 0.
  // RING: each sends before it receives
  MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void oppositeOrder(int synchronising) {
  MPI_Comm comms[2];
  for (int i = 0; i < 2; i++) {
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    MPI_Comm_set_name(comms[i], i ? "columns" : "rows");
  }
  for (int i = 0; i < 4; i++) {
    value = rank ? 0 : 40 + (i + rank) % 2;
    if (synchronising)
      MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, comms[(i + rank) % 2]);
    else
      MPI_Bcast(&value, 1, MPI_INT, 0, comms[(i + rank) % 2]);
  }
  // ORDER:      use two communicators in opposite order:
  // ORDER-NEXT: rank 0 begins with 'rows'
  // ORDER-NEXT: rank 1 begins with 'columns'
  // BUFFER-DAG: mpi-lint: warning: the program relies on buffering{{.*}} [relies-on-buffering]
  // BUFFER-DAG: deadlocks.c:[[@LINE-6]]
  // BUFFER-DAG: got 40
  if (rank == 1)
    printf("got %d\n", value);
}

// The wildcard has a way out for as long as rank 2 sleeps.
static void senderFinalised(void) {
  if (rank == 0)
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  // GONE: rank 0 MPI_Probe(from any rank, any tag)
  // GONE: ranks 1-2 MPI_Finalize()
  // GONE: Rank 0 waits for rank 1, which has called MPI_Finalize.
  if (rank == 2)
    usleep(400000);
}

static void closeTooSoon(void) {
  MPI_File file;
  MPI_File_open(MPI_COMM_WORLD, "app", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
  // CLOSE-DAG: rank 0 MPI_File_close
  // CLOSE-DAG: rank 1 MPI_Bcast
  if (rank != 0)
    MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
  MPI_File_close(&file);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (!strcmp(argv[1], "tag"))
    wrongTag();
  else if (!strcmp(argv[1], "ring"))
    sendRing();
  else if (!strcmp(argv[1], "gone"))
    senderFinalised();
  else if (!strcmp(argv[1], "close"))
    closeTooSoon();
  else
    oppositeOrder(!strcmp(argv[1], "order"));
  MPI_Finalize();
  return 0;
}
// ONCE-NOT: mpi-lint:
