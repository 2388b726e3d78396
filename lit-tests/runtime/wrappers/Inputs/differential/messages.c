// Each rank sends to the next and receives from the one before, on a ring or on a line with ends.
#include "script.h"

static void receive(Script *script, int count, int source, int tag, MPI_Comm comm) {
  const int way = draw(script, 5);
  MPI_Status status;
  MPI_Message message;
  int found = 0;
  marked(&status, 1);
  if (way == 1)
    CALL(Probe, source, tag, comm, &status);
  if (way == 2)
    CALL(Mprobe, source, tag, comm, &message, &status);
  while (way == 3 && !found)
    MPI_Iprobe(source, tag, comm, &found, &status);
  while (way == 4 && !found)
    MPI_Improbe(source, tag, comm, &found, &message, &status);
  logStatus(script, &status);
  if (way == 2 || way == 4)
    CALL(Mrecv, script->out, count, MPI_DOUBLE, &message, marked(&status, 1));
  else
    CALL(Recv, script->out, count, MPI_DOUBLE, source, tag, comm, marked(&status, 1));
  logStatus(script, &status);
}

void messageStep(Script *script) {
  const MPI_Comm comm = draw(script, 2) ? script->ring : script->line;
  const MPI_Datatype real = MPI_DOUBLE;
  const int count = drawCount(script), room = count + draw(script, 2), tag = draw(script, 5);
  const int wanted = draw(script, 3) ? tag : MPI_ANY_TAG, kind = draw(script, 3);
  int source, target;
  MPI_Request requests[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  MPI_Status status;
  double *in = script->in, *out = script->out;
  MPI_Cart_shift(comm, 0, 1, &source, &target);
  if (draw(script, 3) == 0 && source != MPI_PROC_NULL)
    source = MPI_ANY_SOURCE;

  switch (draw(script, 7)) {
  case 0:
    CALL(Sendrecv, in, count, real, target, tag, out, room, real, source, wanted, comm,
         marked(&status, 1));
    logStatus(script, &status);
    break;
  case 1:
    CALL(Sendrecv_replace, out, count, script->strided, target, tag, source, wanted, comm,
         marked(&status, 1));
    logStatus(script, &status);
    break;
  case 2:
    CALL(Irecv, out, room, real, source, wanted, comm, requests);
    logCode(script, "send",
            (kind == 0   ? MPI_Send
             : kind == 1 ? MPI_Ssend
                         : MPI_Bsend)(in, count, real, target, tag, comm));
    complete(script, 3, requests, 1);
    break;
  case 3:
    logCode(script, "start of a send",
            (kind == 0   ? MPI_Isend
             : kind == 1 ? MPI_Issend
                         : MPI_Ibsend)(in, count, real, target, tag, comm, requests));
    receive(script, room, source, wanted, comm);
    complete(script, 1, requests, 0);
    break;
  case 4:
    CALL(Recv_init, out, room, real, source, wanted, comm, requests);
    CALL(Send_init, in, count, real, target, tag, comm, requests + 1);
    for (int turn = 0; turn < 2; turn++) {
      CALL(Startall, 2, requests);
      complete(script, 3, requests, 1);
    }
    // They are inactive now.
    complete(script, 3, requests, 1);
    CALL(Request_free, requests);
    CALL(Request_free, requests + 1);
    break;
  case 5:
    CALL(Irecv, out, room, real, MPI_ANY_SOURCE, 99, comm, requests);
    CALL(Cancel, requests);
    CALL(Wait, requests, marked(&status, 1));
    MPI_Test_cancelled(&status, &source);
    fprintf(script->log, "  cancelled %d\n", source);
    break;
  default:
    CALL(Isend, in, 3, real, target, tag, comm, requests);
    CALL(Recv, out + 2 * Large - 2, 2, real, source, wanted, comm, MPI_STATUS_IGNORE);
    complete(script, 1, requests, 0);
  }
  logOutput(script, Large);
}
