// Sends, receives and probes. The library carries out each; we count its messages, and show the
// watchdog what a blocking one waits for.
#include "runtime/agreement/Communicators.h"
#include "runtime/failures/ErrorHandlers.h"
#include "runtime/library/Datatypes.h"
#include "runtime/waiting/LibraryWait.h"
#include "runtime/waiting/PendingReductions.h"
#include "runtime/waiting/Polling.h"
#include "runtime/wrappers/PolledMessages.h"
#include "runtime/wrappers/Wrap.h"

namespace mpilint::wrappers {
namespace {

template <class Invoked> MessageArguments sendOf(const Invoked &invoked) {
  using enum Role;
  MessageArguments send;
  invoked.template read<SendBuffer>(send.buffer) || invoked.template read<Buffer>(send.buffer);
  invoked.template read<SendCount>(send.count) || invoked.template read<Count>(send.count);
  invoked.template read<SendType>(send.type) || invoked.template read<Type>(send.type);
  invoked.template read<Destination>(send.rank);
  invoked.template read<SendTag>(send.tag);
  return send;
}

template <class Invoked> MessageArguments receiveOf(const Invoked &invoked) {
  using enum Role;
  MessageArguments in;
  invoked.template read<RecvBuffer>(in.buffer) || invoked.template read<Buffer>(in.buffer);
  invoked.template read<RecvCount>(in.count) || invoked.template read<Count>(in.count);
  invoked.template read<RecvType>(in.type) || invoked.template read<Type>(in.type);
  invoked.template read<Source>(in.rank);
  invoked.template read<RecvTag>(in.tag);
  return in;
}

inline Envelope envelopeOf(const MessageArguments &message, const Communicator &comm,
                           Direction direction) {
  const bool fromAny = message.rank == MPI_ANY_SOURCE && direction != Direction::Send;
  const int peer = comm.recorded.peers->worldRankOf(message.rank);
  return {comm.id,
          message.count,
          peer,
          message.tag == MPI_ANY_TAG ? anyTag : message.tag,
          direction == Direction::Probe ? 0 : Datatypes::get().sizeOf(message.type),
          peer != anyPeer || fromAny ? direction : Direction::Other,
          fromAny ? comm.recorded.peers : nullptr};
}

template <class Invoked> Envelope outgoing(const Invoked &invoked, const Communicator &comm) {
  return envelopeOf(sendOf(invoked), comm, Direction::Send);
}

template <class Invoked> Envelope incoming(const Invoked &invoked, const Communicator &comm) {
  constexpr bool probes = Invoked::info.family == Family::Probe;
  return envelopeOf(receiveOf(invoked), comm, probes ? Direction::Probe : Direction::Receive);
}

template <class Invoked> auto envelopesOf(const Invoked &invoked, const Communicator &comm) {
  if constexpr (!Invoked::template has<Role::Source>)
    return std::array{outgoing(invoked, comm)};
  else if constexpr (!Invoked::template has<Role::Destination>)
    return std::array{incoming(invoked, comm)};
  else
    return std::array{outgoing(invoked, comm), incoming(invoked, comm)};
}

template <class Invoked> int start(const Invoked &invoked, const Communicator &comm) {
  constexpr bool persistent = Invoked::info.mode == Mode::Persistent;
  const int result = invoked.callNative();
  if (result != MPI_SUCCESS)
    return result;
  auto envelopes = envelopesOf(invoked, comm);
  if constexpr (Invoked::template has<Role::Destination> && !persistent)
    envelopes.front().countSent();
  Envelope &message = envelopes.back();
  if (message.isWildcard()) [[unlikely]] {
    requestTable().needsStatuses.store(true, std::memory_order_relaxed);
    // The status of such a request does not tell whom it received from.
    if constexpr (Invoked::info.family == Family::Sendrecv)
      giveUpCounting();
  }
  TrackedRequest &entry = requestTable().add(*invoked.template get<Role::NewRequest>());
  entry.persistent = persistent;
  entry.senders = std::move(message.senders);
  describeMessage(*entry.record, message, Invoked::call,
                  {invoked.caller.returnAddress, capturePath(invoked.caller)},
                  persistent ? RequestState::Inactive : RequestState::Active);
  return result;
}

template <class Invoked>
[[gnu::cold]] int callWhileReducing(const Invoked &invoked, std::span<const Envelope> envelopes) {
  const MPI_Comm comm = invoked.template get<Role::Comm>();
  if constexpr (Invoked::template has<Role::Destination>) {
    // With no peers, the library checks the other arguments and gives the status of an empty side.
    Invoked trial = invoked.template with<Role::Destination>(MPI_PROC_NULL);
    MPI_Status *status = MPI_STATUS_IGNORE;
    if constexpr (Invoked::template has<Role::Source>) {
      trial = trial.template with<Role::Source>(MPI_PROC_NULL);
      status = invoked.template get<Role::Status>();
    }
    const MessageArguments receive = receiveOf(invoked);
    if (envelopes.front().direction == Direction::Send &&
        (receive.rank == MPI_PROC_NULL || envelopes.back().direction == Direction::Receive)) {
      const int result = trial.callNative();
      return result != MPI_SUCCESS ? result
                                   : sendByPolling(Invoked::info.base, sendOf(invoked), receive,
                                                   comm, status, envelopes);
    }
  }
  pollForMessage(receiveOf(invoked), comm, envelopes);
  const LibraryWait wait(envelopes);
  return invoked.callNative();
}

[[gnu::cold]] void noteFailure(std::span<const Envelope> envelopes) {
  // What it sent or consumed is not known.
  giveUpCounting();
  if (threadState.deferredError != 0 && envelopes.back().direction != Direction::Probe) {
    WaitRecord record;
    record.describe(thisThread(), envelopes.last(1), RequestState::Failed);
    failWithDeferredError();
  }
}

/// A blocking call, or a probe of either kind.
template <class Invoked> int transfer(Invoked invoked, const Communicator &comm) {
  constexpr const CallInfo &info = Invoked::info;
  constexpr bool consumes =
      info.has(Role::Source) && (info.family != Family::Probe || info.has(Role::Message));
  const auto envelopes = envelopesOf(invoked, comm);
  if constexpr (info.has(Role::Destination))
    envelopes.front().countSent();
  MPI_Status own;
  MPI_Status *status = nullptr;
  if constexpr (consumes) {
    status = invoked.template get<Role::Status>();
    if (status == MPI_STATUS_IGNORE && envelopes.back().isWildcard())
      invoked = invoked.template with<Role::Status>(status = &own);
  }

  int result = MPI_SUCCESS;
  if constexpr (info.has(Role::Flag)) {
    result = invoked.callNative();
    if (result == MPI_SUCCESS && *invoked.template get<Role::Flag>() == 0) {
      if (WaitRecord *record = noteFailedPoll())
        record->describe(thisThread(), envelopes);
      return result;
    }
    ++thisThread().calls;
  } else if constexpr (info.family == Family::BufferedSend) {
    result = invoked.callNative();
  } else if (reductionsPending()) [[unlikely]] {
    result = callWhileReducing(invoked, envelopes);
  } else {
    const LibraryWait wait(envelopes);
    result = invoked.callNative();
  }
  if (result != MPI_SUCCESS) [[unlikely]]
    noteFailure(envelopes);
  else if (consumes && envelopes.back().direction != Direction::Other)
    envelopes.back().countReceived(status);
  return result;
}

template <class Invoked> [[gnu::noinline]] int onMessage(const Invoked &invoked) {
  if (!isFollowing())
    return invoked.callNative();
  constexpr bool isPoll = Invoked::template has<Role::Flag>;
  const CallScope scope(Invoked::call, invoked.caller, !isPoll);
  if constexpr (isPoll)
    progressReductions();
  int result = MPI_SUCCESS;
  const Communicator *comm = nullptr;
  if constexpr (Invoked::template has<Role::Comm>)
    comm = findCommunicator(invoked.template get<Role::Comm>());
  if (comm == nullptr) {
    const LibraryWait wait;
    result = invoked.callNative();
  } else if constexpr (Invoked::info.family != Family::MatchedRecv) {
    if constexpr (Invoked::template has<Role::NewRequest>)
      result = start(invoked, *comm);
    else
      result = transfer(invoked, *comm);
  }
  if (threadState.deferredError != 0) [[unlikely]]
    failWithDeferredError();
  return result;
}

} // namespace
} // namespace mpilint::wrappers

#define MPILINT_MESSAGE_CALL(...) MPILINT_WRAP(onMessage, __VA_ARGS__)
#include <mpilint/Calls.def>
