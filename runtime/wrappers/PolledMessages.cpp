#include "runtime/wrappers/PolledMessages.h"

#include "runtime/library/MutedErrors.h"
#include "runtime/waiting/LibraryWait.h"
#include "runtime/waiting/WaitLoop.h"

namespace mpilint::wrappers {
namespace {

/// `test` sets its flag when there is no more need to poll.
template <class Test> void pollWhileReducing(std::span<const Envelope> envelopes, Test test) {
  const MutedErrors muted;
  WaitRecord record;
  WaitLoop loop(Need::AllRequests);
  for (int done = 0; reductionsPending() && test(done) == MPI_SUCCESS && done == 0;)
    if (loop.pause())
      record.describe(thisThread(), envelopes);
}

int finish(MPI_Request &request, MPI_Status *status, std::span<const Envelope> envelopes) {
  pollWhileReducing(envelopes, [&](int &done) {
    return PMPI(Request_get_status)(request, &done, MPI_STATUS_IGNORE);
  });
  const LibraryWait wait(envelopes);
  return PMPI(Wait)(&request, status);
}

} // namespace

void pollForMessage(const MessageArguments &receive, MPI_Comm comm,
                    std::span<const Envelope> envelopes) {
  pollWhileReducing(envelopes, [&](int &found) {
    return PMPI(Iprobe)(receive.rank, receive.tag, comm, &found, MPI_STATUS_IGNORE);
  });
}

int sendByPolling(Call base, MessageArguments send, const MessageArguments &receive, MPI_Comm comm,
                  MPI_Status *status, std::span<const Envelope> envelopes) {
  std::vector<std::byte> packed;
  if (base == Call::Sendrecv_replace)
    send = send.packedInto(packed, comm);
  MPI_Request receiving = MPI_REQUEST_NULL;
  MPI_Request sending = MPI_REQUEST_NULL;
  if (receive.rank != MPI_PROC_NULL)
    MPILINT_ANY_COUNT(Irecv)(const_cast<void *>(receive.buffer), receive.count, receive.type,
                             receive.rank, receive.tag, comm, &receiving);
  const auto start = base == Call::Ssend ? MPILINT_ANY_COUNT(Issend) : MPILINT_ANY_COUNT(Isend);
  const int started =
      start(send.buffer, send.count, send.type, send.rank, send.tag, comm, &sending);
  const int received =
      receiving != MPI_REQUEST_NULL ? finish(receiving, status, envelopes) : MPI_SUCCESS;
  const int sent = started == MPI_SUCCESS ? finish(sending, MPI_STATUS_IGNORE, envelopes) : started;
  return received != MPI_SUCCESS ? received : sent;
}

} // namespace mpilint::wrappers
