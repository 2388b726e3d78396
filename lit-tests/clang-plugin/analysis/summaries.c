// What callers know of each function.
// REQUIRES: plugin
// RUN: mpi-lint check --summaries %s -- %mpi_includes | FileCheck %s --match-full-lines
#include <mpi.h>
#include <stdlib.h>

struct Vector {
  MPI_Comm comm;
  int rows, total, verbose;
};

// CHECK:      divide:
// CHECK-NEXT:   sets v->rows: from n, the rank in *v->comm
// CHECK-NEXT:   sets v->total: n
void divide(struct Vector *v, int n) {
  int rank;
  MPI_Comm_rank(v->comm, &rank);
  v->rows = n + rank;
  v->total = n;
}

// CHECK-NEXT: report:
// CHECK-NEXT:   collective on *v->comm [conditional-callee]
// CHECK-NEXT:   needs v->verbose uniform on *v->comm
// CHECK-NEXT:   passes root as the root on *v->comm
void report(struct Vector *v, int root) {
  int word;
  if (v->verbose)
    MPI_Bcast(&word, 1, MPI_INT, root, v->comm);
}

// CHECK-NEXT: agree:
// CHECK-NEXT:   collective on world
// CHECK-NEXT:   sets *flag: agreed
void agree(int *flag) { MPI_Allreduce(MPI_IN_PLACE, flag, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD); }

// CHECK-NEXT: serial:
// CHECK-NEXT:   sets v->comm: duplicate(self)
void serial(struct Vector *v) {
  MPI_Comm_dup(MPI_COMM_SELF, &v->comm);
  report(v, 0);
}

// CHECK-NEXT: die:
// CHECK-NEXT:   ends the job
void die(void) { MPI_Abort(MPI_COMM_WORLD, 1); }
