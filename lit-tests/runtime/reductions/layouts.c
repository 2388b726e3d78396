// A user op gets its elements as the datatype lays them out, however odd that is. A short message
// reaches it whole.
//
// RUN: %mpicc %s -o %t
// RUN: env MPILINT_OPTIONS=reproducible=ordered %mpiexec -n 3 mpi-lint run %t 2>&1 | FileCheck %s
// CHECK-NOT: mpi-lint
// CHECK: all right

#include <assert.h>
#include <mpi.h>
#include <stdio.h>

enum { Count = 20000, Short = 200 };

static MPI_Datatype expectedType;

static void appendDigit(void *in, void *inOut, int *count, MPI_Datatype *type) {
  MPI_Aint lowerBound, extent, first, trueExtent;
  assert(*type == expectedType);
  assert(*type != MPI_DOUBLE || *count == Short);
  MPI_Type_get_extent(*type, &lowerBound, &extent);
  MPI_Type_get_true_extent(*type, &first, &trueExtent);
  for (int i = 0; i < *count; ++i) {
    const MPI_Aint offset = first + i * extent;
    *(double *)((MPI_Aint)inOut + offset) += 10 * *(double *)((MPI_Aint)in + offset);
  }
}

static double values[Count];

static void check(MPI_Datatype type, void *buffer, int count, int firstReduced) {
  int rank;
  MPI_Op op;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Op_create(appendDigit, 0, &op);
  expectedType = type;
  for (int i = 0; i < Count; ++i)
    values[i] = rank + 1 + i;
  MPI_Allreduce(MPI_IN_PLACE, buffer, count, type, op, MPI_COMM_WORLD);
  for (int i = 0; i < Count; ++i)
    assert(values[i] ==
           (i >= firstReduced && i < firstReduced + count ? 123 + 111 * i : rank + 1 + i));
  MPI_Op_free(&op);
}

int main(void) {
  int rank;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  check(MPI_DOUBLE, values, Short, 0);

  MPI_Datatype backwards;
  MPI_Type_create_resized(MPI_DOUBLE, 0, -(MPI_Aint)sizeof(double), &backwards);
  MPI_Type_commit(&backwards);
  check(backwards, &values[Count - 2], Count - 2, 1);
  MPI_Type_free(&backwards);

  MPI_Aint address;
  MPI_Datatype absolute;
  MPI_Get_address(&values[5], &address);
  MPI_Type_create_hindexed_block(1, 1, &address, MPI_DOUBLE, &absolute);
  MPI_Type_commit(&absolute);
  check(absolute, MPI_BOTTOM, 7, 5);
  MPI_Type_free(&absolute);

  MPI_Allreduce(MPI_IN_PLACE, values, 0, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  MPI_Finalize();
  if (rank == 0)
    puts("all right");
}
