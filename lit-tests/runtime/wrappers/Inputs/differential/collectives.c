// Each collective that moves data: blocking, nonblocking or persistent.
#include "script.h"

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define PERSISTENT(Name) MPI_##Name##_init
#else
#define PERSISTENT(Name) MPIX_##Name##_init
#endif

#define ANY_MODE(Name, Nonblocking, ...)                                                           \
  logCode(script, #Name,                                                                           \
          mode == 0   ? MPI_##Name(__VA_ARGS__)                                                    \
          : mode == 1 ? MPI_##Nonblocking(__VA_ARGS__, requests)                                   \
                      : PERSISTENT(Name)(__VA_ARGS__, MPI_INFO_NULL, requests));                   \
  break

static void addPlain(void *in, void *out, int *count, MPI_Datatype *type) {
  (void)type;
  for (int i = 0; i < *count; i++)
    ((double *)out)[i] += ((double *)in)[i];
}

static void betweenHalves(Script *script, int count) {
  const int root = script->rank % 2 ? 0 : script->rank == 0 ? MPI_ROOT : MPI_PROC_NULL;
  CALL(Bcast, script->out, count, MPI_DOUBLE, root, script->inter);
  logOutput(script, count);
  CALL(Allreduce, script->in, script->out, count + 1, MPI_DOUBLE, MPI_SUM, script->inter);
}

void collectiveStep(Script *script) {
  const MPI_Comm comm = draw(script, 3) ? script->all : script->half;
  const MPI_Datatype real = MPI_DOUBLE;
  const MPI_Datatype spread = draw(script, 2) ? script->strided : real;
  const int count = drawCount(script), family = draw(script, 20);
  int mode = draw(script, 3);
  int rank, size, counts[MostRanks], places[MostRanks], bytePlaces[MostRanks], same[MostRanks];
  MPI_Datatype types[MostRanks];
  MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  MPI_Op ops[] = {MPI_SUM, MPI_MAX, MPI_OP_NULL};
  MPI_Op_create(addPlain, draw(script, 2), &ops[2]);
  const MPI_Op op = ops[draw(script, 3)];
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  const int root = draw(script, MostRanks) % size;
  for (int i = 0; i < MostRanks; i++) {
    counts[i] = draw(script, 3) ? count : 0;
    same[i] = count;
    places[i] = i * count;
    bytePlaces[i] = i * count * (int)sizeof(double);
    types[i] = real;
  }
#if defined(MPICH) && MPICH_NUMVERSION < 40100000
  // Its persistent collectives hang now and then, with or without the runtime.
  mode = mode == 2 ? 1 : mode;
#endif
  double *in = script->in, *out = script->out;
  void *inOrPlace = draw(script, 3) ? (void *)in : MPI_IN_PLACE;

  // clang-format off
  switch (family) {
  case 0: ANY_MODE(Barrier, Ibarrier, comm);
  case 1: ANY_MODE(Bcast, Ibcast, rank == root ? in : out, count, rank % 2 ? spread : real, root, comm);
  case 2: ANY_MODE(Gather, Igather, in, count, spread, out, count, real, root, comm);
  case 3: ANY_MODE(Gatherv, Igatherv, in, counts[rank], real, out, counts, places, real, root, comm);
  case 4: ANY_MODE(Scatter, Iscatter, in, count, real, out, count, spread, root, comm);
  case 5: ANY_MODE(Scatterv, Iscatterv, in, counts, places, real, out, counts[rank], real, root, comm);
  case 6: ANY_MODE(Allgather, Iallgather, inOrPlace, count, real, out, count, real, comm);
  case 7: ANY_MODE(Allgatherv, Iallgatherv, in, counts[rank], real, out, counts, places, real, comm);
  case 8: ANY_MODE(Alltoall, Ialltoall, in, count, spread, out, count, real, comm);
  case 9: ANY_MODE(Alltoallv, Ialltoallv, in, same, places, real, out, same, places, real, comm);
  case 10: ANY_MODE(Alltoallw, Ialltoallw, in, same, bytePlaces, types, out, same, bytePlaces, types, comm);
  case 11: ANY_MODE(Reduce, Ireduce, rank == root && root == 0 ? inOrPlace : in, out, count, real, op, root, comm);
  case 12: ANY_MODE(Allreduce, Iallreduce, inOrPlace, out, count, real, op, comm);
  case 13: ANY_MODE(Reduce_scatter, Ireduce_scatter, in, out, counts, real, op, comm);
  case 14: ANY_MODE(Reduce_scatter_block, Ireduce_scatter_block, in, out, count, real, op, comm);
  case 15: ANY_MODE(Scan, Iscan, inOrPlace, out, count, real, op, comm);
  case 16: ANY_MODE(Exscan, Iexscan, in, out, count, real, op, comm);
  case 17: ANY_MODE(Neighbor_allgather, Ineighbor_allgather, in, count, real, out, count, real, script->ring);
  case 18: ANY_MODE(Neighbor_alltoall, Ineighbor_alltoall, in, count, real, out, count, real, script->line);
  default: betweenHalves(script, count);
  }
  // clang-format on
  if (mode == 2 && family < 19)
    CALL(Start, requests);
  if (mode != 0)
    complete(script, 2, requests, 0);
  if (requests[0] != MPI_REQUEST_NULL)
    CALL(Request_free, requests);
  CALL(Op_free, &ops[2]);
  // The first rank's output of an exclusive scan is not defined.
  logOutput(script, family == 16 && rank == 0 ? 0 : script->size * Large);
}
