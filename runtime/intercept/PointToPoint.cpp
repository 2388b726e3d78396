// Sends, receives and probes. A blocking call becomes its nonblocking form and a patient wait.
#include "runtime/agree/Communicator.h"
#include "runtime/intercept/ErrorHandlers.h"
#include "runtime/intercept/Lifetime.h"
#include "runtime/intercept/Stall.h"
#include "runtime/intercept/Wrap.h"
#include "runtime/record/Patience.h"

namespace mpilint {
namespace {

using record::Direction;
using record::Need;
using record::RequestState;

#ifdef OPEN_MPI
constexpr bool testsRaiseErrorsOnWorld = false;
#else
constexpr bool testsRaiseErrorsOnWorld = true;
#endif

#if MPI_VERSION >= 4
#define MPILINT_BY_COUNT(Name, count, ...)                                                         \
  ((count) == static_cast<int>(count) ? PMPI_##Name(__VA_ARGS__) : PMPI_##Name##_c(__VA_ARGS__))
#else
#define MPILINT_BY_COUNT(Name, count, ...) PMPI_##Name(__VA_ARGS__)
#endif

template <Call Base> int startSend(const void *buffer, const Envelope &send, MPI_Request &request) {
  const auto [recorded, comm, rank, tag, count, type, direction] = send;
  int result = MPI_SUCCESS;
  if constexpr (Base == Call::Ssend)
    result = MPILINT_BY_COUNT(Issend, count, buffer, count, type, rank, tag, comm, &request);
  else if constexpr (Base == Call::Rsend)
    result = MPILINT_BY_COUNT(Irsend, count, buffer, count, type, rank, tag, comm, &request);
  else
    result = MPILINT_BY_COUNT(Isend, count, buffer, count, type, rank, tag, comm, &request);
  if (result == MPI_SUCCESS)
    countSent(send);
  return result;
}

/// Calls `test` until it sets its flag or fails.
template <class Test> int await(const Envelope &message, Test test) {
  int done = 0;
  int result = test(done);
  if (done != 0 && result == MPI_SUCCESS) [[likely]]
    return result;
  Stall stall;
  for (Patience patience(Need::AllRequests, true); done == 0 && result == MPI_SUCCESS;
       result = test(done))
    if (patience.pause())
      stall.describe(message);
  if (threadState.deferredError != 0 && message.direction != Direction::Probe) [[unlikely]] {
    stall.describe(message, RequestState::Failed);
    failWithDeferredError();
  }
  return result;
}

int awaitRequest(const Envelope &message, MPI_Request &request, MPI_Status *status) {
  return await(message, [&](int &done) { return PMPI_Test(&request, &done, status); });
}

/// Where the library would call the wrong communicator's handler from a test, the program's own
/// call is made, once it can no longer block.
[[gnu::cold]] int receiveNatively(void *buffer, const Envelope &receive, MPI_Status *status) {
  const auto [recorded, comm, rank, tag, count, type, direction] = receive;
  int result = MPILINT_BY_COUNT(Recv, count, buffer, count, type, MPI_PROC_NULL, tag, comm,
                                MPI_STATUS_IGNORE);
  if (result == MPI_SUCCESS)
    result = await(receive, [&](int &found) {
      return PMPI_Iprobe(receive.rank, receive.tag, receive.comm, &found, MPI_STATUS_IGNORE);
    });
  if (result == MPI_SUCCESS)
    result = MPILINT_BY_COUNT(Recv, count, buffer, count, type, rank, tag, comm, status);
  return result;
}

int receiveInto(void *buffer, const Envelope &receive, MPI_Status *status) {
  MPI_Status own;
  if (status == MPI_STATUS_IGNORE)
    status = &own;
  int result = MPI_SUCCESS;
  if (testsRaiseErrorsOnWorld && programHandlesErrors.load(std::memory_order_relaxed)) {
    result = receiveNatively(buffer, receive, status);
  } else {
    const auto [recorded, comm, rank, tag, count, type, direction] = receive;
    MPI_Request request;
    result = MPILINT_BY_COUNT(Irecv, count, buffer, count, type, rank, tag, comm, &request);
    if (result == MPI_SUCCESS)
      result = awaitRequest(receive, request, status);
  }
  if (result == MPI_SUCCESS) [[likely]]
    countReceived(*receive.recorded, *status);
  else
    giveUpCounting();
  return result;
}

int exchange(const void *out, const Envelope &send, void *in, const Envelope &receive,
             MPI_Status *status) {
  MPI_Request request;
  if (const int result = startSend<Call::Send>(out, send, request); result != MPI_SUCCESS)
    return result;
  const int received = receiveInto(in, receive, status);
  if (threadState.deferredError != 0) [[unlikely]]
    return received;
  const int sent = awaitRequest(send, request, MPI_STATUS_IGNORE);
  return received != MPI_SUCCESS ? received : sent;
}

int exchangeInPlace(void *buffer, Envelope send, const Envelope &receive, MPI_Status *status) {
  const int count = static_cast<int>(send.count);
  int size = 0;
  int result = PMPI_Pack_size(count, send.type, send.comm, &size);
  if (result != MPI_SUCCESS)
    return result;
  const auto packed = std::make_unique_for_overwrite<char[]>(size);
  int used = 0;
  result = PMPI_Pack(buffer, count, send.type, packed.get(), size, &used, send.comm);
  send.count = used;
  send.type = MPI_PACKED;
  return result != MPI_SUCCESS ? result : exchange(packed.get(), send, buffer, receive, status);
}

template <class Invoked> Envelope sendOf(const Invoked &invoked, RecordedCommunicator *recorded) {
  Envelope send{.recorded = recorded, .direction = Direction::Send};
  invoked.template read<Role::Comm>(send.comm);
  invoked.template read<Role::Destination>(send.rank);
  invoked.template read<Role::SendTag>(send.tag);
  invoked.template read<Role::SendCount>(send.count) ||
      invoked.template read<Role::Count>(send.count);
  invoked.template read<Role::SendType>(send.type) || invoked.template read<Role::Type>(send.type);
  return send;
}

template <class Invoked>
Envelope receiveOf(const Invoked &invoked, RecordedCommunicator *recorded) {
  constexpr bool isProbe = Invoked::info.family == Family::Probe;
  Envelope in{.recorded = recorded, .direction = isProbe ? Direction::Probe : Direction::Receive};
  invoked.template read<Role::Comm>(in.comm);
  invoked.template read<Role::Source>(in.rank);
  invoked.template read<Role::RecvTag>(in.tag);
  invoked.template read<Role::RecvCount>(in.count) || invoked.template read<Role::Count>(in.count);
  invoked.template read<Role::RecvType>(in.type) || invoked.template read<Role::Type>(in.type);
  return in;
}

/// Other ranks, MPI_PROC_NULL among them, are the library's business.
bool hasPeer(const Envelope &message) {
  return message.recorded->worldRankOfPeer(message.rank) != record::anyPeer ||
         (message.rank == MPI_ANY_SOURCE && message.direction != Direction::Send);
}

template <class Invoked> bool hasBadStatus(const Invoked &invoked) {
  MPI_Status *status = MPI_STATUS_IGNORE;
  invoked.template read<Role::Status>(status);
  return status == nullptr && MPI_STATUS_IGNORE != nullptr;
}

template <class Invoked> int onStart(const Invoked &invoked, RecordedCommunicator *recorded) {
  constexpr bool persistent = Invoked::info.mode == Mode::Persistent;
  const int result = invoked.callNative();
  if (result != MPI_SUCCESS)
    return result;
  const Envelope message = Invoked::template has<Role::Source> ? receiveOf(invoked, recorded)
                                                               : sendOf(invoked, recorded);
  if constexpr (Invoked::template has<Role::Destination> && !persistent)
    countSent(sendOf(invoked, recorded));
  // The status of such a request does not tell whom it received from.
  if constexpr (Invoked::info.family == Family::Sendrecv)
    if (message.rank == MPI_ANY_SOURCE || message.tag == MPI_ANY_TAG)
      giveUpCounting();

  TrackedRequest &entry = requestTable->add(*invoked.template get<Role::NewRequest>());
  entry.persistent = persistent;
  describeMessage(entry, message, Invoked::call,
                  {invoked.caller.returnAddress, capturePath(invoked.caller)},
                  persistent ? RequestState::Inactive : RequestState::Active);
  if (message.rank == MPI_PROC_NULL) [[unlikely]]
    entry.record->direction = Direction::Other;
  return result;
}

template <class Invoked> int onProbe(const Invoked &invoked, const Envelope &probe) {
  MPI_Status own;
  MPI_Status *status = invoked.template get<Role::Status>();
  if (status == MPI_STATUS_IGNORE)
    status = &own;
  const auto test = [&](int *found) {
    if constexpr (Invoked::template has<Role::Message>) {
      const int result = PMPI_Improbe(probe.rank, probe.tag, probe.comm, found,
                                      invoked.template get<Role::Message>(), status);
      if (result == MPI_SUCCESS && *found != 0)
        countReceived(*probe.recorded, *status);
      return result;
    } else {
      return PMPI_Iprobe(probe.rank, probe.tag, probe.comm, found, status);
    }
  };
  if constexpr (Invoked::info.mode == Mode::Blocking) {
    return await(probe, [&](int &found) { return test(&found); });
  } else {
    int *found = invoked.template get<Role::Flag>();
    const int result = test(found);
    if (result != MPI_SUCCESS || *found != 0)
      ++thisThread().calls;
    else if (Stall *stall = noteFailedPoll())
      stall->describe(probe);
    return result;
  }
}

template <class Invoked>
int onExchange(const Invoked &invoked, const Envelope &send, const Envelope &receive) {
  constexpr bool inPlace = Invoked::template has<Role::Buffer>;
  const auto isValid = [](const Envelope &side) {
    return side.rank == MPI_PROC_NULL || hasPeer(side);
  };
  if (!isValid(send) || !isValid(receive))
    return invoked.callNative();
  // Nothing may be sent if the other half of the call turns out to be invalid.
  if (programHandlesErrors.load(std::memory_order_relaxed) || inPlace) {
    Invoked trial = invoked;
    std::get<*Invoked::info.find(Role::Destination)>(trial.arguments) = MPI_PROC_NULL;
    std::get<*Invoked::info.find(Role::Source)>(trial.arguments) = MPI_PROC_NULL;
    if (const int result = trial.callNative(); result != MPI_SUCCESS)
      return result;
  }
  MPI_Status *status = invoked.template get<Role::Status>();
  if constexpr (inPlace) {
    MPI_Count size = 0;
    PMPI_Type_size_x(send.type, &size);
    if (size * send.count < INT32_MAX / 2 && send.count < INT32_MAX)
      return exchangeInPlace(invoked.template get<Role::Buffer>(), send, receive, status);
    giveUpCounting();
    return invoked.callNative();
  } else {
    return exchange(invoked.template get<Role::SendBuffer>(), send,
                    invoked.template get<Role::RecvBuffer>(), receive, status);
  }
}

template <class Invoked> int dispatch(const Invoked &invoked, RecordedCommunicator *recorded) {
  constexpr const CallInfo &info = Invoked::info;
  if constexpr (Invoked::template has<Role::NewRequest>) {
    return onStart(invoked, recorded);
  } else if constexpr (info.family == Family::Sendrecv) {
    return onExchange(invoked, sendOf(invoked, recorded), receiveOf(invoked, recorded));
  } else if constexpr (Invoked::template has<Role::Source>) {
    const Envelope receive = receiveOf(invoked, recorded);
    if (!hasPeer(receive))
      return invoked.callNative();
    if constexpr (info.family == Family::Probe)
      return onProbe(invoked, receive);
    else
      return receiveInto(invoked.template get<Role::RecvBuffer>(), receive,
                         invoked.template get<Role::Status>());
  } else if constexpr (info.family == Family::BufferedSend) {
    const int result = invoked.callNative();
    if (result == MPI_SUCCESS)
      countSent(sendOf(invoked, recorded));
    return result;
  } else {
    const Envelope send = sendOf(invoked, recorded);
    MPI_Request request;
    const int result =
        startSend<info.base>(invoked.template get<Role::SendBuffer>(), send, request);
    return result != MPI_SUCCESS ? result : awaitRequest(send, request, MPI_STATUS_IGNORE);
  }
}

template <class Invoked> int onMessage(const Invoked &invoked) {
  if (!following)
    return invoked.callNative();
  constexpr bool isPoll = Invoked::template has<Role::Flag>;
  const CallScope scope(Invoked::call, invoked.caller, !isPoll);
  if constexpr (isPoll)
    progressReductions();
  int result = MPI_SUCCESS;
  if constexpr (Invoked::template has<Role::Comm>) {
    RecordedCommunicator *recorded = findRecorded(invoked.template get<Role::Comm>());
    result = recorded != nullptr && !hasBadStatus(invoked) ? dispatch(invoked, recorded)
                                                           : invoked.callNative();
  } else {
    result = invoked.callNative();
  }
  if (threadState.deferredError != 0) [[unlikely]]
    failWithDeferredError();
  return result;
}

} // namespace
} // namespace mpilint

#define MPILINT_MESSAGE_CALL(...) MPILINT_WRAP(mpilint::onMessage, __VA_ARGS__)
#include <mpilint/Calls.def>
