// Solves a diffusion problem on a line by conjugate gradients. Its dot products are correctly
// rounded, so every iterate has the same bits on any number of ranks.
//
//   mpi-lint compile mpicc -O2 -ffp-contract=off conjugate-gradient.c -o cg -lm
//   mpiexec -n 3 ./cg
#include <math.h>
#include <mpi.h>
#include <mpilint/sum.h>
#include <stdio.h>
#include <stdlib.h>

static const int cellCount = 10007;

static int rank, size;
static int first, count; // This rank's cells.

static double conductance(int face) { return 1 + face * 7919 % 101 / 10.0; }

// `x` has a ghost cell at each end.
static void multiply(double *x, double *result) {
  const int left = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  const int right = rank + 1 < size ? rank + 1 : MPI_PROC_NULL;
  MPI_Sendrecv(&x[0], 1, MPI_DOUBLE, left, 0, &x[count], 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  MPI_Sendrecv(&x[count - 1], 1, MPI_DOUBLE, right, 0, &x[-1], 1, MPI_DOUBLE, left, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (int i = 0; i < count; ++i)
    result[i] = 0.5 * x[i] + conductance(first + i) * (x[i] - x[i - 1]) +
                conductance(first + i + 1) * (x[i] - x[i + 1]);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  first = cellCount * rank / size;
  count = cellCount * (rank + 1) / size - first;

  double *memory = calloc(4 * (size_t)count + 2, sizeof(double));
  double *x = memory, *residual = x + count, *product = residual + count;
  double *direction = product + count + 1;
  for (int i = 0; i < count; ++i)
    direction[i] = residual[i] = 1.0 / (1 + (first + i) % 97);

  double square = mpilint_dot(residual, residual, count, MPI_COMM_WORLD);
  int iterations = 0;
  for (; sqrt(square) > 1e-10; ++iterations) {
    multiply(direction, product);
    const double step = square / mpilint_dot(direction, product, count, MPI_COMM_WORLD);
    for (int i = 0; i < count; ++i) {
      x[i] += step * direction[i];
      residual[i] -= step * product[i];
    }
    const double before = square;
    square = mpilint_dot(residual, residual, count, MPI_COMM_WORLD);
    for (int i = 0; i < count; ++i)
      direction[i] = residual[i] + square / before * direction[i];
  }

  const double total = mpilint_sum(x, count, MPI_COMM_WORLD);
  if (rank == 0)
    printf("%d iterations, residual %a, total %a\n", iterations, sqrt(square), total);
  free(memory);
  MPI_Finalize();
}
