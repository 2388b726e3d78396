// Every way to complete requests. Statuses are logged by request, since the order may vary.
#include "script.h"

enum { MostRequests = 8 };

void complete(Script *script, int count, MPI_Request *requests, int haveStatuses) {
  MPI_Status statuses[MostRequests], some[MostRequests];
  int indices[MostRequests], done = 0, found = 0, code = MPI_SUCCESS;
  const int way = draw(script, 9);
  marked(statuses, count);
  switch (way) {
  case 0:
    code = MPI_Waitall(count, requests, statuses);
    break;
  case 1:
    code = MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    break;
  case 2:
    for (int i = 0; i < count; i++)
      CALL(Wait, &requests[i], &statuses[i]);
    break;
  case 3:
    while (!done && !code)
      code = MPI_Testall(count, requests, &done, statuses);
    break;
  case 4:
    for (int i = 0; i < count; i++) {
      for (done = 0; !done && !code;)
        code = MPI_Request_get_status(requests[i], &done, MPI_STATUS_IGNORE);
      for (done = 0; !done && !code;)
        code = MPI_Test(&requests[i], &done, &statuses[i]);
    }
    break;
  case 5:
  case 6:
    for (done = 1; !(done && found == MPI_UNDEFINED) && !code;) {
      code = way == 5 ? MPI_Waitany(count, requests, &found, marked(some, 1))
                      : MPI_Testany(count, requests, &found, &done, marked(some, 1));
      if (done && found != MPI_UNDEFINED)
        statuses[found] = some[0];
    }
    break;
  default:
    while (found != MPI_UNDEFINED && !code) {
      code = (way == 7 ? MPI_Waitsome : MPI_Testsome)(count, requests, &found, indices,
                                                      marked(some, count));
      for (int i = 0; i < found; i++)
        statuses[indices[i]] = some[i];
    }
  }
  logCode(script, "completion", code);
  for (int i = 0; i < count; i++) {
    fprintf(script->log, "  way %d, null %d\n", way, requests[i] == MPI_REQUEST_NULL);
    // The first request is the receive. What the status of any other holds is not defined.
    if (haveStatuses && i == 0)
      logStatus(script, &statuses[i]);
  }
}
