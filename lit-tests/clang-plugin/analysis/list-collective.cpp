// REQUIRES: plugin
// RUN: mpi-lint check --list-collective %s -- %mpi_includes -DOMPI_SKIP_MPICXX \
// RUN:   | FileCheck %s --implicit-check-not="collective ("
#include <mpi.h>

// CHECK: 'total' is always collective (MPI_Allreduce)
int total(int mine, MPI_Comm comm) {
  MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_INT, MPI_SUM, comm);
  return mine;
}

// CHECK: 'count' is sometimes collective (MPI_Allreduce)
int count(int mine, bool global) { return global ? total(mine, MPI_COMM_WORLD) : mine; }

int ownCount(int mine) { return count(mine, false); }
int alone(int mine) { return total(mine, MPI_COMM_SELF); }
