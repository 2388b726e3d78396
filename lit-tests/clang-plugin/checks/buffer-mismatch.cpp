// REQUIRES: plugin
// RUN: %exits 1 mpi-lint check --checks buffer-mismatch %s -- %mpi_includes \
// RUN:   | FileCheck %s --implicit-check-not='{{: warning:}}'
#include <complex>
#include <mpi.h>
#include <vector>

#define REAL_TYPE MPI_FLOAT
using Real = double;
static const MPI_Comm world = MPI_COMM_WORLD;

void types(long cells, std::vector<Real> &field, std::complex<double> z, unsigned flags,
           bool done) {
  // CHECK: :[[@LINE+1]]:3: warning: {{.*}} holds 'long', but its datatype is 'MPI_INT'
  MPI_Bcast(&cells, 1, MPI_INT, 0, world);
  // CHECK: :[[@LINE+1]]:3: warning: receive buffer of 'MPI_Allreduce' holds {{.*}} 'MPI_FLOAT'
  MPI_Allreduce(MPI_IN_PLACE, (void *)field.data(), 9, REAL_TYPE, MPI_SUM, world);
  // CHECK: :[[@LINE+1]]:3: warning: {{.*}} holds 'bool', but its datatype is 'MPI_INT'
  MPI_Allreduce(MPI_IN_PLACE, &done, 1, MPI_INT, MPI_LOR, world);
  MPI_Bcast(&cells, 1, MPI_INT64_T, 0, world);
  MPI_Bcast(&cells, sizeof cells, MPI_BYTE, 0, world);
  MPI_Bcast(&z, 2, MPI_DOUBLE, 0, world);
  MPI_Bcast(&flags, 1, MPI_INT, 0, world);
  if (sizeof(Real) == sizeof(float))
    MPI_Bcast(field.data(), 9, MPI_FLOAT, 0, world);
}

void addresses(double *values, std::vector<int> &ids) {
  // CHECK: :[[@LINE+1]]:3: warning: {{.*}} is the address of a 'double *', not of its data
  MPI_Bcast(&values, 1, MPI_DOUBLE, 0, world);
  // CHECK: :[[@LINE+1]]:3: warning: {{.*}} is the address of a 'std::vector<int>', not of its data
  MPI_Bcast(&ids, 3, MPI_INT, 0, world);
  // CHECK: :[[@LINE+1]]:3: warning: buffer of 'MPI_Bcast' is null, but its count is 3
  MPI_Bcast(nullptr, 3, MPI_INT, 0, world);
  // CHECK: :[[@LINE+1]]:3: warning: send buffer of 'MPI_Allreduce' is also its receive buffer
  MPI_Allreduce(values, values, 1, MPI_DOUBLE, MPI_SUM, world);
  MPI_Allreduce(values, values + 1, 1, MPI_DOUBLE, MPI_SUM, world);
  MPI_Reduce(values, nullptr, 1, MPI_DOUBLE, MPI_SUM, 0, world);
  MPI_Bcast(&values, sizeof values, MPI_BYTE, 0, world);
}

struct Box {
  int low, high;
};

void sizes(Box box, int *all, int &first) {
  int three[3] = {};
  int ranks = 0;
  MPI_Comm_size(world, &ranks);
  // CHECK: :[[@LINE+1]]:3: warning: {{.*}} holds 12 bytes, too few for 12 of 'MPI_INT'
  MPI_Bcast(three, sizeof three, MPI_INT, 0, world);
  // CHECK: :[[@LINE+1]]:3: warning: {{.*}} holds 8 bytes, too few for 3 of 'MPI_INT'
  MPI_Bcast(&three[1], 3, MPI_INT, 0, world);
  // CHECK: :[[@LINE+1]]:3: warning: {{.*}} has the number of ranks for its count
  MPI_Allgather(three, 1, MPI_INT, all, ranks, MPI_INT, world);
  // CHECK: :[[@LINE+1]]:3: warning: {{.*}} blocks of 4 'MPI_CHAR', but {{.*}} hold 1 'MPI_INT'
  MPI_Gather(three, 1, MPI_INT, all, 4, MPI_CHAR, 0, world);
  MPI_Gather(three, 1, MPI_INT, nullptr, 0, MPI_INT, 0, world);
  MPI_Bcast(&three[0], 3, MPI_INT, 0, world);
  MPI_Bcast(&box.low, 2, MPI_INT, 0, world);
  MPI_Bcast(&first, 2, MPI_INT, 0, world);
}

void inPlaceEverywhere(double *profile) {
  const void *input = MPI_IN_PLACE;
  // CHECK: :[[@LINE+1]]:3: warning: send buffer of 'MPI_Reduce' is 'MPI_IN_PLACE' on every rank
  MPI_Reduce(input, profile, 4, MPI_DOUBLE, MPI_SUM, 0, world);
}

static void rootSide(double *profile) {
  MPI_Reduce(MPI_IN_PLACE, profile, 4, MPI_DOUBLE, MPI_SUM, 0, world);
}

void inPlaceOnRoot(double *profile, int rank) {
  MPI_Reduce(rank ? profile : MPI_IN_PLACE, profile, 4, MPI_DOUBLE, MPI_SUM, 0, world);
  if (rank == 0)
    rootSide(profile);
  else
    MPI_Reduce(profile, profile, 4, MPI_DOUBLE, MPI_SUM, 0, world);
}
