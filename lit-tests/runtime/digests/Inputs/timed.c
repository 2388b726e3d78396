// A program that reduces timings, and whose other data differs in the way that argv[1] says.
#include <mpi.h>
#include <string.h>
#include <unistd.h>

static const char *fault;
static int has(const char *name) { return strcmp(fault, name) == 0; }

static double sum(double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return value;
}

// It differs between any two runs by far more than a rounding error.
static double timing(void) { return getpid() * 1e-3; }

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  fault = argv[1];
  const int other = 1 - rank;
  sum(timing());
  double size = sum(16), halo[16] = {has("start") && rank == 1 ? 2 : 1}, elapsed = 0;
  for (int step = 0; step < (has("steps") ? 7 : 6); ++step) {
    double theirs = timing();
    MPI_Sendrecv_replace(halo, 16, MPI_DOUBLE, other, 0, other, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    sum(size + (has("scalar") && rank == 1 && step == 4));
    sum(elapsed);
    MPI_Sendrecv_replace(&theirs, 1, MPI_DOUBLE, other, 1, other, 1, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    elapsed += timing();
    halo[3] += has("array") && rank == 1 && step == 3;
  }
  sum(timing());
  sum(has("result") && rank == 1 ? 1 + 0x1p-50 : 1);
  MPI_Finalize();
}
