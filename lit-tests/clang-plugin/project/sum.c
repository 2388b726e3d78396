// The shipped model of the exact sums fits their header.
// REQUIRES: plugin
// RUN: %clang -fsyntax-only -fplugin=%plugin %mpi_includes -I%include %s \
// RUN:   -Xclang -verify -Xclang -verify-ignore-unexpected=note
#include <mpilint/sum.h>

void sums(const double *x, mpilint_acc *total) {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (mpilint_sum(x, rank, MPI_COMM_WORLD) > 0)
    mpilint_acc_allreduce(total, 1, MPI_COMM_WORLD);
  if (rank == 0)
    mpilint_acc_allreduce(total, 1, MPI_COMM_WORLD); // expected-warning {{'mpilint_acc_allreduce'}}
}
