// This program is correct, but the analysis cannot yet tell.
// REQUIRES: openmpi
// XFAIL: *
// RUN: mpi-lint check --no-cache %s -- %mpi_includes
#include <mpi.h>
struct info {
  MPI_Comm comm;
  int rank, pair0;
};
int sender;
void setup(struct info *c) {
  int w;
  c->pair0 = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &w);
  MPI_Comm_split(MPI_COMM_WORLD, w < 2 ? 0 : MPI_UNDEFINED, w, &c->comm);
  if (c->comm != MPI_COMM_NULL)
    MPI_Comm_rank(c->comm, &c->rank);
  else
    c->rank = -1;
}
void work(struct info *c) {
  if (c->rank == c->pair0)
    sender = 1;
  else if (c->rank < 0)
    return; /* only non-members leave */
  MPI_Barrier(c->comm);
}
int main(int argc, char **argv) {
  struct info c;
  MPI_Init(&argc, &argv);
  setup(&c);
  work(&c);
  MPI_Finalize();
}
