// Sends, receives and probes. The library carries out each; we count its messages, and show the
// watchdog what a blocking one waits for.
#include "runtime/agreement/Communicators.h"
#include "runtime/failures/ErrorHandlers.h"
#include "runtime/waiting/PendingReductions.h"
#include "runtime/waiting/Polling.h"
#include "runtime/wrappers/DigestedCalls.h"
#include "runtime/wrappers/PolledMessages.h"
#include "runtime/wrappers/ThoroughMessages.h"

namespace mpilint::wrappers {
namespace {

Envelope envelopeOf(const MessageArguments &message, const Communicator &comm,
                    Direction direction) {
  const bool fromAny = message.rank == MPI_ANY_SOURCE && direction != Direction::Send;
  const int peer = comm.recorded.peers->worldRankOf(message.rank);
  return {comm.id,
          message.count,
          peer,
          message.tag == MPI_ANY_TAG ? anyTag : message.tag,
          direction == Direction::Probe ? TypeFacts{} : typeFacts(message.type),
          peer != anyPeer || fromAny ? direction : Direction::Other,
          fromAny ? comm.recorded.peers : nullptr};
}

void countSent(const Envelope &message, const Intercepted &intercepted, PathId path) {
  Traffic::get().count(sentMessage({message.peer, message.tag, message.communicator},
                                   intercepted.call, {intercepted.caller.returnAddress, path},
                                   message.count, message.type),
                       intercepted.caller);
}

int start(const Intercepted &intercepted, const MessageCall &call, std::span<Envelope> envelopes) {
  const bool persistent = intercepted.mode() == Mode::Persistent;
  const int result = intercepted.passOn();
  if (result != MPI_SUCCESS)
    return result;
  const PathId path = capturePath(intercepted.caller);
  if (call.sends && !persistent)
    countSent(envelopes.front(), intercepted, path);
  Envelope &message = envelopes.back();
  if (message.isWildcard()) [[unlikely]] {
    requestTable().needsStatuses.store(true, std::memory_order_relaxed);
    // The status of such a request does not tell whom it received from.
    if (call.sends)
      giveUpCounting();
  }
  requestTable().add(intercepted.request, [&](TrackedRequest &entry) {
    entry.persistent = persistent;
    // Nor does it tell how much.
    entry.type = call.sends && call.receives ? TypeFacts{} : message.type;
    entry.senders = std::move(message.senders);
    describeMessage(*entry.record, message, intercepted.call,
                    {intercepted.caller.returnAddress, path},
                    persistent ? RequestState::Inactive : RequestState::Active);
  });
  return result;
}

/// The library checks the other arguments, and gives the status of an empty side.
int callWithoutPeers(const Intercepted &intercepted) {
  intercepted.arguments.replace(Role::Destination, MPI_PROC_NULL);
  intercepted.arguments.replace(Role::Source, MPI_PROC_NULL);
  return intercepted.passOn();
}

[[gnu::cold, gnu::noinline]] int callWhileReducing(Intercepted intercepted,
                                                   std::span<const Envelope> envelopes) {
  const MessageCall call(intercepted.arguments);
  if (envelopes.front().direction == Direction::Send &&
      (call.receive.rank == MPI_PROC_NULL || envelopes.back().direction == Direction::Receive)) {
    const int result = callWithoutPeers(intercepted);
    return result != MPI_SUCCESS ? result
                                 : sendByPolling(intercepted.arguments.info.base, call.send,
                                                 call.receive, call.comm, call.status, envelopes);
  }
  pollForMessage(call.receive, call.comm, envelopes);
  const LibraryWait wait(envelopes);
  return intercepted.passOn();
}

[[gnu::cold, gnu::noinline]] void noteFailure(std::span<const Envelope> envelopes) {
  // What it sent or consumed is not known.
  giveUpCounting();
  if (threadState.deferredError != 0 && envelopes.back().direction != Direction::Probe) {
    WaitRecord record;
    record.describe(thisThread(), envelopes.last(1), RequestState::Failed);
    failWithDeferredError();
  }
}

/// A blocking call, or a probe of either kind.
template <bool IsThorough>
int transfer(const Intercepted &intercepted, MessageCall &call,
             std::span<const Envelope> envelopes) {
  const CallInfo &info = intercepted.arguments.info;
  const bool consumes =
      call.receives && (info.family != Family::Probe || intercepted.arguments.has(Role::Message));
  if (call.sends)
    countSent(envelopes.front(), intercepted, 0);
  MPI_Status own;
  if (consumes && call.status == MPI_STATUS_IGNORE)
    intercepted.arguments.replace(Role::Status, call.status = &own);

  int result = MPI_SUCCESS;
  if (intercepted.mode() == Mode::Nonblocking) {
    result = intercepted.passOn();
    if (result == MPI_SUCCESS && *call.flag == 0) {
      if (WaitRecord *record = noteFailedPoll())
        record->describe(thisThread(), envelopes);
      return result;
    }
    ++thisThread().calls;
  } else if (info.family == Family::BufferedSend) {
    result = intercepted.passOn();
  } else if (IsThorough && mayRelyOnBuffering(envelopes.front())) {
    result = callWithoutPeers(intercepted);
    if (result == MPI_SUCCESS)
      result = sendSynchronously(call.send, call.comm, envelopes.front());
  } else if (reductionsPending()) [[unlikely]] {
    result = callWhileReducing(intercepted, envelopes);
  } else {
    const LibraryWait wait(envelopes);
    result = intercepted.passOn();
  }
  if (result != MPI_SUCCESS) [[unlikely]]
    noteFailure(envelopes);
  else if (consumes && envelopes.back().direction != Direction::Other)
    Traffic::get().count(receivedMessage(envelopes.back().keyOf(call.status), intercepted.call,
                                         {intercepted.caller.returnAddress}, call.status,
                                         envelopes.back().type),
                         intercepted.caller);
  return result;
}

template <bool IsThorough>
int run(const Intercepted &intercepted, MessageCall &call, const Communicator &comm) {
  const auto with = [&](std::span<Envelope> envelopes) {
    return intercepted.request != nullptr ? start(intercepted, call, envelopes)
                                          : transfer<IsThorough>(intercepted, call, envelopes);
  };
  const Direction inward =
      intercepted.arguments.info.family == Family::Probe ? Direction::Probe : Direction::Receive;
  if (call.sends && call.receives) {
    std::array both{envelopeOf(call.send, comm, Direction::Send),
                    envelopeOf(call.receive, comm, inward)};
    return with(both);
  }
  Envelope one = envelopeOf(call.sends ? call.send : call.receive, comm,
                            call.sends ? Direction::Send : inward);
  return with({&one, 1});
}

int runThoroughly(const Intercepted &intercepted, MessageCall &call, const Communicator &comm) {
  BufferAccess access = PendingBuffers::exists() ? checkMessage(call) : BufferAccess();
  const int result = run<true>(intercepted, call, comm);
  if (PendingBuffers::exists() && result == MPI_SUCCESS && intercepted.request != nullptr)
    PendingBuffers::get().begin(std::move(access), capturePath(intercepted.caller),
                                intercepted.request);
  return result;
}

/// With check=2, or with digests.
[[gnu::cold, gnu::noinline]] int runReadingBuffers(Intercepted intercepted,
                                                   const Communicator *comm) {
  MessageCall call(intercepted.arguments);
  MPI_Status own;
  if (DigestLog::exists() && call.status == MPI_STATUS_IGNORE)
    intercepted.arguments.replace(Role::Status, call.status = &own);
  const DigestedPointer digested =
      DigestLog::exists() ? digestMessage(intercepted, call, comm) : nullptr;
  const int result =
      comm != nullptr ? runThoroughly(intercepted, call, *comm) : intercepted.callNative();
  if (!digested || result != MPI_SUCCESS)
    return result;
  if (intercepted.arguments.info.family != Family::Probe)
    endOrAwait(digested, intercepted.request, call.status);
  else if (comm != nullptr && (call.flag == nullptr || *call.flag != 0))
    digestProbe(intercepted, call, *comm);
  return result;
}

[[gnu::flatten]] int onMessage(const Intercepted &intercepted) {
  MessageCall call(intercepted.arguments);
  const bool isPoll = call.flag != nullptr;
  const CallScope scope(intercepted.call, intercepted.caller, !isPoll);
  if (isPoll)
    progressReductions();
  const Communicator *comm = call.sends || call.receives ? findCommunicator(call.comm) : nullptr;
  const int result = PendingBuffers::exists() || DigestLog::exists()
                         ? runReadingBuffers(intercepted, comm)
                     : comm == nullptr ? intercepted.callNative()
                                       : run<false>(intercepted, call, *comm);
  if (threadState.deferredError != 0) [[unlikely]]
    failWithDeferredError();
  return result;
}

} // namespace
} // namespace mpilint::wrappers

#define MPILINT_MESSAGE_CALL(...) MPILINT_INTERCEPT(onMessage, __VA_ARGS__)
#include <mpilint/Calls.def>
