// Makes, uses and frees communicators, windows and files.
#include "script.h"

static void useCommunicator(Script *script) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Group everyone, rest;
  MPI_Request request;
  const int outsider = draw(script, script->size), next = (script->rank + 1) % script->size;
  const int before = (script->rank + script->size - 1) % script->size, one = 1;
  MPI_Comm_group(script->all, &everyone);
  MPI_Group_excl(everyone, 1, &outsider, &rest);
  switch (draw(script, 8)) {
  case 0:
    CALL(Comm_dup, script->all, &comm);
    break;
  case 1:
    CALL(Comm_idup, script->all, &comm, &request);
    complete(script, 1, &request, 0);
    break;
  case 2:
    CALL(Comm_split, script->all, script->rank == outsider ? MPI_UNDEFINED : 0, -script->rank,
         &comm);
    break;
  case 3:
    CALL(Comm_create, script->all, rest, &comm);
    break;
  case 4:
    if (script->rank != outsider)
      CALL(Comm_create_group, script->all, rest, 5, &comm);
    break;
  case 5:
    CALL(Comm_split_type, script->all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    break;
  case 6:
    CALL(Intercomm_merge, script->inter, script->rank % 2, &comm);
    break;
  default:
    CALL(Dist_graph_create_adjacent, script->all, 1, &before, &one, 1, &next, &one, MPI_INFO_NULL,
         0, &comm);
  }
  if (comm != MPI_COMM_NULL) {
    CALL(Scan, script->in, script->out, 4, MPI_DOUBLE, MPI_SUM, comm);
    CALL(Comm_free, &comm);
  }
  MPI_Group_free(&rest);
  MPI_Group_free(&everyone);
}

static void useWindow(Script *script) {
  const int next = (script->rank + 1) % script->size;
  MPI_Win window;
  double *memory;
  CALL(Win_allocate, 64, sizeof(double), MPI_INFO_NULL, script->all, &memory, &window);
  CALL(Win_fence, 0, window);
  CALL(Put, script->in, 4, MPI_DOUBLE, next, 0, 4, MPI_DOUBLE, window);
  CALL(Win_fence, MPI_MODE_NOSUCCEED, window);
  CALL(Win_lock, MPI_LOCK_SHARED, next, 0, window);
  CALL(Get, script->out, 4, MPI_DOUBLE, next, 0, 4, MPI_DOUBLE, window);
  CALL(Win_unlock, next, window);
  CALL(Win_free, &window);
}

static void useFile(Script *script) {
  const MPI_Offset place = 64 * (MPI_Offset)script->rank;
  MPI_File file;
  MPI_Status status;
  CALL(File_open, script->all, "absent/file", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
  CALL(File_open, script->all, "file", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  CALL(File_set_view, file, 8, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
  CALL(File_write_at_all, file, place, script->in, 4, MPI_DOUBLE, MPI_STATUS_IGNORE);
  CALL(File_sync, file);
  CALL(File_read_at_all, file, place, script->out, 4, MPI_DOUBLE, marked(&status, 1));
  logStatus(script, &status);
  CALL(File_close, &file);
}

void objectStep(Script *script) {
  const int kind = draw(script, 6);
  if (kind == 0 && script->folder)
    useFile(script);
  else if (kind == 1 && script->folder)
    useWindow(script);
  else
    useCommunicator(script);
  logOutput(script, 4);
}
