// A rank without wells skips one reduction. Its later sums pair off with the wrong ones, and the
// job hangs at the end, far from the cause.
#include <mpi.h>
#include <stdio.h>

static double globalSum(double mine) {
  double all;
  MPI_Allreduce(&mine, &all, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return all;
}

static double totalInflow(int wells) {
  if (wells == 0)
    return 0;
  return globalSum(1.5 * wells);
}

static double residual(int step) { return globalSum(1.0 / step); }

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);

  int wells = rank == 2 ? 0 : 4;
  double inflow = totalInflow(wells);
  double last = 0;
  for (int step = 1; step <= 5; ++step)
    last = residual(step);

  if (rank == 0)
    printf("inflow %g, residual %g\n", inflow, last);
  MPI_Finalize();
}
