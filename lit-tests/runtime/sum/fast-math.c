// A program linked with -ffast-math flushes subnormals to zero. The sums do not, and need no
// checker.
//
// RUN: %mpicc -std=c99 -O3 -ffast-math -I%include %s -o %t $(mpi-lint config --mpi %mpi --sum-libs)
// RUN: %mpiexec -n 2 %t | FileCheck %s

#include <mpilint/sum.h>
#include <stdio.h>

int main(void) {
  enum { Count = 100 };
  double tiny[Count], root[Count], cancelling[Count];
  float tinyFloats[Count];
  for (int i = 0; i < Count; ++i) {
    tiny[i] = 0x1p-1074;
    root[i] = 0x1p-537;
    cancelling[i] = i % 4 == 0 ? 1e300 : i % 4 == 2 ? -1e300 : 1;
    tinyFloats[i] = 0x1p-149F;
  }
  int rank;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const double sum = mpilint_sum(tiny, Count, MPI_COMM_WORLD);
  const double dot = mpilint_dot(root, root, Count, MPI_COMM_WORLD);
  const double ones = mpilint_sum(cancelling, Count, MPI_COMM_WORLD);
  mpilint_acc acc = {{0}};
  mpilint_acc_add_floats(&acc, tinyFloats, Count);
  // CHECK: 0x0.00000000000c8p-1022 0x0.00000000000c8p-1022 100 0x1.9p-143
  if (rank == 0)
    printf("%a %a %g %a\n", sum, dot, ones, mpilint_acc_round(&acc));
  MPI_Finalize();
}
