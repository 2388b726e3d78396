// Calls that the library rejects before it communicates, made by one rank or by all.
#include "script.h"

void rejectedStep(Script *script) {
  const MPI_Comm comm = script->all;
  const MPI_Datatype real = MPI_DOUBLE;
  const int caller = draw(script, script->size + 1), kind = draw(script, 14);
  double *in = script->in, *out = script->out;
  MPI_Datatype uncommitted;
  MPI_Request request;
  MPI_Comm made;
  if (caller != script->rank && caller != script->size)
    return;
  MPI_Type_contiguous(2, real, &uncommitted);
  // clang-format off
  switch (kind) {
  case 0: CALL(Allreduce, in, out, 1, real, MPI_BAND, comm); break;
  case 1: CALL(Allreduce, in, out, 1, real, MPI_OP_NULL, comm); break;
  case 2: CALL(Allreduce, in, out, 1, MPI_DATATYPE_NULL, MPI_SUM, comm); break;
  case 3: CALL(Reduce, in, out, 1, real, MPI_SUM, script->size, comm); break;
  case 4: CALL(Bcast, out, -1, real, 0, comm); break;
  case 5: CALL(Bcast, out, 1, uncommitted, 0, comm); break;
  case 6: CALL(Ibcast, out, 1, real, -7, comm, &request); break;
  case 7: CALL(Barrier, MPI_COMM_NULL); break;
  case 8: CALL(Send, in, 1, real, script->size, 0, comm); break;
  case 9: CALL(Isend, in, 1, real, 0, -5, comm, &request); break;
  case 10: CALL(Recv, out, -1, real, 0, 0, comm, MPI_STATUS_IGNORE); break;
  case 11: CALL(Sendrecv, in, 1, uncommitted, 0, 0, out, 1, real, 0, 0, comm, MPI_STATUS_IGNORE); break;
  case 12: CALL(Comm_create, comm, MPI_GROUP_NULL, &made); break;
  default: CALL(Allgather, in, -1, real, out, 1, real, comm);
  }
  // clang-format on
  MPI_Type_free(&uncommitted);
}
