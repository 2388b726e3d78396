// One program whose runs differ in the way that the environment says.
#include <mpi.h>
#include <mpilint/label.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
static int rank, step;
static void finishInAnyOrder(int first);

static int setting(const char *name, int otherwise) {
  return getenv(name) != NULL ? atoi(getenv(name)) : otherwise;
}

// The order of arrival is arranged through folders, which no digest sees.
static void turn(const char *what, int sender, int isGiven) {
  char name[64];
  snprintf(name, sizeof name, "turns-%d/%s-%d-%d", setting("RUN", 0), what, step, sender);
  if (isGiven)
    mkdir(name, 0700);
  while (access(name, F_OK) != 0)
    usleep(200);
}

static double gatherSum(const char *what, int isReversed, double mine) {
  double sum = 0, part;
  if (rank != 0) {
    turn(what, rank, 0);
    MPI_Send(&mine, 1, MPI_DOUBLE, 0, 1, WORLD);
  }
  for (int i = 1; rank == 0 && i < 4; ++i) {
    turn(what, isReversed ? 4 - i : i, 1);
    MPI_Recv(&part, 1, MPI_DOUBLE, MPI_ANY_SOURCE, 1, WORLD, MPI_STATUS_IGNORE);
    sum += part;
  }
  return sum;
}

// The gaps of a type, the padding of a long double and the rest of a buffer are no data.
static void exchange(double state) {
  double grid[8], received[8];
  long double wide[4];
  MPI_Datatype column;
  MPI_Request requests[2];
  MPI_Message message;
  memset(grid, getpid(), sizeof grid);
  memset(received, getpid(), sizeof received);
  memset(wide, getpid(), sizeof wide);
  grid[0] = grid[4] = state;
  MPI_Type_vector(2, 1, 4, MPI_DOUBLE, &column);
  MPI_Type_commit(&column);
  MPI_Irecv(received, 8, MPI_DOUBLE, (rank + 3) % 4, 2, WORLD, &requests[0]);
  MPI_Isend(grid, 1, column, (rank + 1) % 4, 2, WORLD, &requests[1]);
  MPI_Type_free(&column);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  wide[rank] = rank;
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_INT, wide, 1, MPI_LONG_DOUBLE, WORLD);
  if (step == setting("FLIP", -1) && rank == 2)
    received[0] += 0x1p-40;
  MPI_Isend(received, 1, MPI_DOUBLE, (rank + 1) % 4, 3, WORLD, &requests[0]);
  MPI_Mprobe((rank + 3) % 4, 3, WORLD, &message, MPI_STATUS_IGNORE);
  MPI_Imrecv(grid, 1, MPI_DOUBLE, &message, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Bcast(grid, 1, MPI_DOUBLE, 3, WORLD);
}

int main(int argc, char **argv) {
  const double terms[] = {0, 1e16, -1e16, 1};
  char turns[32];
  snprintf(turns, sizeof turns, "turns-%d", setting("RUN", 0));
  mkdir(turns, 0700);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  for (step = setting("FIRST", 0); step < 12; ++step) {
    MPILINT_LABEL("step %d", step);
    exchange(step + rank);
    double sum = gatherSum("exact", setting("HARMLESS", 0), rank);
    if (step == 11)
      sum += gatherSum("rounded", setting("REVERSED", 0), terms[rank]);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_MAX, WORLD);
    if (step == setting("EXTRA", -1))
      MPI_Barrier(WORLD);
    if (step == setting("KILL", -1) && rank == 0)
      raise(SIGKILL);
  }
  double total = rank == 0 ? 1e16 : 1;
  MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  finishInAnyOrder(setting("HARMLESS", 0));
  MPI_Finalize();
}

// The program owns a buffer again once it has seen that its request is complete.
static void finishInAnyOrder(int first) {
  int values[2];
  MPI_Request requests[2];
  for (int i = 0; i < 2; ++i)
    MPI_Irecv(&values[i], 1, MPI_INT, rank, 4, WORLD, &requests[i]);
  for (int i = 0; i < 2; ++i)
    MPI_Send(&i, 1, MPI_INT, rank, 4, WORLD);
  for (int isComplete = 0; !isComplete;)
    MPI_Request_get_status(requests[first], &isComplete, MPI_STATUS_IGNORE);
  values[first] = getpid();
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}
