// Runs a seeded random program: random-programs SEED [planted].
//
// All ranks draw one list of steps and each plays its part, so the program is correct even where
// every send synchronises. Some ranks sleep for long enough that the others look for a deadlock. A
// planted fault makes one receive impossible; wherever the ranks then end up, it must be found.
// That is by a proof, unless a released collective hangs on a rank that only relays its data.
// RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir && %mpicc -O1 %s -o app
// RUN: %exits 0 %mpiexec -n 4 mpi-lint run ./app 1 | count 0
// RUN: %exits 0 %on_nodes 0,1,1,0 mpi-lint run ./app 2 | count 0
// RUN: %exits 66 %mpiexec -n 4 mpi-lint run ./app 5 planted | FileCheck %s
// RUN: %exits 66 %on_nodes 0,1,1,0 mpi-lint run ./app 4 planted | FileCheck %s
// CHECK: mpi-lint: error: deadlock
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

enum { Steps = 120, Large = 40000, NapEvery = 60 };

static int rank, size, pendingCount;
static unsigned long long state;
static MPI_Comm comms[2], half;
static MPI_Request pending[2 * Steps];
static MPI_Status statuses[2 * Steps];
static int out[Large], in[Steps][Large];

static int draw(int limit) {
  state = state * 6364136223846793005ULL + 1442695040888963407ULL;
  return (int)((state >> 33) % (unsigned)limit);
}

static void completePending(int how) {
  int index = 0, done = 0, indices[2 * Steps];
  if (how == 0)
    MPI_Waitall(pendingCount, pending, statuses);
  while (how == 1 && index != MPI_UNDEFINED)
    MPI_Waitany(pendingCount, pending, &index, MPI_STATUS_IGNORE);
  while (how == 2 && done != MPI_UNDEFINED)
    MPI_Waitsome(pendingCount, pending, &done, indices, statuses);
  for (int i = 0; how == 3 && i < pendingCount; i++)
    MPI_Wait(&pending[i], MPI_STATUS_IGNORE);
  pendingCount = 0;
}

static void sendTo(int peer, int tag, int count, MPI_Comm comm, int how) {
  if (how == 0)
    MPI_Send(out, count, MPI_INT, peer, tag, comm);
  else if (how == 1)
    MPI_Ssend(out, count, MPI_INT, peer, tag, comm);
  else if (how == 2)
    MPI_Isend(out, count, MPI_INT, peer, tag, comm, &pending[pendingCount++]);
  else
    MPI_Issend(out, count, MPI_INT, peer, tag, comm, &pending[pendingCount++]);
}

static void receiveFrom(int peer, int tag, int *buffer, MPI_Comm comm, int how) {
  MPI_Message message;
  MPI_Request request;
  if (how == 0) {
    MPI_Probe(peer, tag, comm, MPI_STATUS_IGNORE);
    MPI_Recv(buffer, Large, MPI_INT, peer, tag, comm, MPI_STATUS_IGNORE);
  } else if (how == 1) {
    MPI_Mprobe(peer, tag, comm, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(buffer, Large, MPI_INT, &message, MPI_STATUS_IGNORE);
  } else if (how == 2) {
    MPI_Recv_init(buffer, Large, MPI_INT, peer, tag, comm, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
  } else if (how == 3) {
    MPI_Recv(buffer, Large, MPI_INT, peer, tag, comm, MPI_STATUS_IGNORE);
  } else {
    MPI_Irecv(buffer, Large, MPI_INT, peer, tag, comm, &pending[pendingCount++]);
  }
}

static void message(int step, int isFault) {
  const int sender = draw(size), receiver = (sender + 1 + draw(size - 1)) % size;
  const int count = draw(4) ? 1 : Large, wild = draw(3) == 0, comm = draw(2);
  const int sendHow = draw(4), receiveHow = draw(6), fault = draw(3);
  // A wildcard gets a tag of its own, so that it cannot take another step's message.
  const int reusedTag = draw(3), tag = wild || isFault ? 100 + step : reusedTag;
  if (rank == sender && !(isFault && fault == 0))
    sendTo(receiver, tag + 1000 * (isFault && fault == 1), count,
           comms[comm ^ (isFault && fault == 2)], sendHow);
  if (rank == receiver)
    receiveFrom(wild ? MPI_ANY_SOURCE : sender, tag, in[step], comms[comm], receiveHow);
}

static void collective(int step) {
  const int which = draw(3), how = draw(5), pick = draw(2);
  MPI_Comm comm = which == 2 ? half : comms[which];
  int members = 0;
  MPI_Comm_size(comm, &members);
  const int root = pick % members;
  if (how == 0)
    MPI_Barrier(comm);
  else if (how == 1)
    MPI_Bcast(in[step], 1, MPI_INT, root, comm);
  else if (how == 2)
    MPI_Allreduce(out, in[step], 1, MPI_INT, MPI_SUM, comm);
  else if (how == 3)
    MPI_Ireduce(out, in[step], 1, MPI_INT, MPI_SUM, root, comm, &pending[pendingCount++]);
  else
    MPI_Sendrecv(out, 1, MPI_INT, (rank + 1) % size, 50, in[step], 1, MPI_INT,
                 (rank + size - 1) % size, 50, comms[0], MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  state = strtoull(argv[1], NULL, 10) * 0x9e3779b97f4a7c15ULL;
  comms[0] = MPI_COMM_WORLD;
  MPI_Comm_dup(MPI_COMM_WORLD, &comms[1]);
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
  const int faultAt = argc > 2 ? draw(Steps) : -1;
  for (int step = 0; step < Steps; step++) {
    const int napper = draw(size), nap = draw(NapEvery), length = draw(1200000);
    const int kind = draw(10), how = draw(4);
    if (rank == napper)
      usleep(nap == 0 && faultAt < 0 ? length : length / 1000);
    if (step == faultAt || kind < 6)
      message(step, step == faultAt);
    else if (kind < 8)
      collective(step);
    else if (kind == 8 || rank == napper)
      completePending(how);
  }
  completePending(0);
  MPI_Finalize();
  return 0;
}
