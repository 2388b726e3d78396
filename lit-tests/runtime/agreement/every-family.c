// A correct program that makes every family of collective, on many kinds of communicator, is silent
// and prints what it prints natively: on one node, and on uneven, interleaved ones.
// RUN: %mpicc -O1 %s -o %t
// RUN: %mpiexec -n 5 %t %t.file > %t.native
// RUN: %mpiexec -n 5 mpi-lint run %t %t.file 2>&1 | diff %t.native -
// RUN: %on_nodes 0,1,2,0,1 mpi-lint run %t %t.file nodes 2>&1 | diff %t.native -
// RUN: %if openmpi %{ env OMPI_MCA_coll_han_priority=100 %on_nodes 0,0,1,1,1 \
// RUN:   mpi-lint run %t %t.file nodes 2>&1 | diff %t.native - %}
// RUN: %if openmpi %{ env OMPI_MCA_coll=basic,libnbc,self,inter %on_nodes 0,1,1,0,2 \
// RUN:   mpi-lint run %t %t.file nodes 2>&1 | diff %t.native - %}
#include <mpi.h>
#include <stdio.h>
#if MPI_VERSION < 4 && defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
#include <mpi-ext.h>
#define MPI_Allreduce_init MPIX_Allreduce_init
#endif

enum { MOST = 64 };
static int in[MOST], out[MOST], offsets[MOST];
static unsigned digest;

static void absorb(void) {
  for (int i = 0; i < MOST; i++) {
    digest = digest * 31 + out[i];
    out[i] = 0;
  }
}

/// Makes the call in its blocking and its nonblocking form.
#define BOTH(name, iname, ...)                                                                     \
  do {                                                                                             \
    MPI_Request request;                                                                           \
    MPI_##name(__VA_ARGS__);                                                                       \
    absorb();                                                                                      \
    MPI_##iname(__VA_ARGS__, &request);                                                            \
    MPI_Wait(&request, MPI_STATUS_IGNORE);                                                         \
    absorb();                                                                                      \
  } while (0)

static void moveData(MPI_Comm comm, int root, int inter) {
  int rank, peers, uneven[MOST], mine[MOST], bytes[MOST];
  MPI_Datatype types[MOST];
  MPI_Comm_rank(comm, &rank);
  (inter ? MPI_Comm_remote_size : MPI_Comm_size)(comm, &peers);
  for (int i = 0; i < peers; i++) {
    uneven[i] = i % 3;
    mine[i] = rank % 3;
    bytes[i] = offsets[i] * (int)sizeof(int);
    types[i] = MPI_INT;
  }
  BOTH(Bcast, Ibcast, in + MOST - 2, 2, MPI_INT, root, comm);
  BOTH(Gather, Igather, in, 2, MPI_INT, out, 1, MPI_2INT, root, comm);
  BOTH(Gatherv, Igatherv, in, rank % 3, MPI_INT, out, uneven, offsets, MPI_INT, root, comm);
  BOTH(Scatter, Iscatter, in, 2, MPI_INT, out, 2, MPI_INT, root, comm);
  BOTH(Scatterv, Iscatterv, in, uneven, offsets, MPI_INT, out, rank % 3, MPI_INT, root, comm);
  BOTH(Allgather, Iallgather, in, 1, MPI_INT, out, 1, MPI_INT, comm);
  BOTH(Allgatherv, Iallgatherv, in, rank % 3, MPI_INT, out, uneven, offsets, MPI_INT, comm);
  BOTH(Alltoall, Ialltoall, in, 1, MPI_INT, out, 1, MPI_INT, comm);
  BOTH(Alltoallv, Ialltoallv, in, uneven, offsets, MPI_INT, out, mine, offsets, MPI_INT, comm);
  BOTH(Alltoallw, Ialltoallw, in, uneven, bytes, types, out, mine, bytes, types, comm);
  BOTH(Reduce, Ireduce, in, out, 3, MPI_INT, MPI_MAX, root, comm);
  BOTH(Allreduce, Iallreduce, in, out, 1, MPI_2INT, MPI_MINLOC, comm);
  MPI_Barrier(comm);
  if (inter)
    return;
  BOTH(Reduce_scatter, Ireduce_scatter, in, out, uneven, MPI_INT, MPI_SUM, comm);
  BOTH(Reduce_scatter_block, Ireduce_scatter_block, in, out, 2, MPI_INT, MPI_SUM, comm);
  BOTH(Scan, Iscan, in, out, 2, MPI_INT, MPI_SUM, comm);
  MPI_Exscan(in, rank ? out : in + MOST / 2, 1, MPI_INT, MPI_SUM, comm);
  absorb();
}

static void useTopologies(int rank, int size) {
  MPI_Comm grid, row, chain;
  MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){2, 2}, (int[]){0, 0}, 0, &grid);
  if (grid != MPI_COMM_NULL) {
    BOTH(Neighbor_alltoall, Ineighbor_alltoall, in, 1, MPI_INT, out, 1, MPI_INT, grid);
    MPI_Cart_sub(grid, (int[]){0, 1 + rank}, &row);
    MPI_Barrier(row);
    MPI_Comm_free(&row);
    MPI_Comm_free(&grid);
  }
  const int before = rank - 1, after = rank + 1;
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, before >= 0, &before, in, after < size, &after, in,
                                 MPI_INFO_NULL, 0, &chain);
  BOTH(Neighbor_allgatherv, Ineighbor_allgatherv, in, after, MPI_INT, out, &rank, offsets, MPI_INT,
       chain);
  MPI_Comm_free(&chain);
}

static void useFile(const char *path, int rank) {
  MPI_File file;
  MPI_Request request;
  MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_File_set_view(file, 8 * rank, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
  MPI_File_write_all(file, in, rank % 3, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_sync(file);
  MPI_File_iread_at_all(file, 0, out, rank % 3, MPI_INT, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  absorb();
  MPI_File_close(&file);
}

int main(int argc, char **argv) {
  int rank, size;
  MPI_Comm half, inter, merged, copy;
  MPI_Request request;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int i = 0; i < MOST; i++) {
    in[i] = 100 * rank + i;
    offsets[i] = 2 * i;
  }

  moveData(MPI_COMM_WORLD, size - 1, 0);
  moveData(MPI_COMM_SELF, 0, 0);
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank % 2, 7, &inter);
  moveData(inter, rank % 2 ? 1 : rank == 2 ? MPI_ROOT : MPI_PROC_NULL, 1);
  MPI_Intercomm_merge(inter, rank % 2, &merged);
  MPI_Comm_idup(merged, &copy, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);

  MPI_Allreduce_init(in, out, 2, MPI_INT, MPI_SUM, copy, MPI_INFO_NULL, &request);
  for (int i = 0; i < 2; i++) {
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    absorb();
  }
  MPI_Request_free(&request);
#if MPI_VERSION >= 4
  // A large-count form matches the plain one.
  if (rank % 2)
    MPI_Allreduce_c(in, out, 2, MPI_INT, MPI_SUM, copy);
  else
    MPI_Allreduce(in, out, 2, MPI_INT, MPI_SUM, copy);
  absorb();
#endif
  useTopologies(rank, size);
  useFile(argv[1], rank);
  if (argc == 2) {
    MPI_Win window;
    int *memory;
    MPI_Win_allocate(rank, 1, MPI_INFO_NULL, copy, &memory, &window);
    MPI_Comm_free(&copy);
    MPI_Win_fence(rank ? MPI_MODE_NOPUT : 0, window);
    MPI_Win_free(&window);
  }
  MPI_Comm_free(&merged);

  MPI_Allreduce(MPI_IN_PLACE, &digest, 1, MPI_UNSIGNED, MPI_BXOR, MPI_COMM_WORLD);
  if (rank == 0)
    printf("digest %x\n", digest);
  MPI_Finalize();
  return 0;
}
