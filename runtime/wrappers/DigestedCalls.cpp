#include "runtime/wrappers/DigestedCalls.h"

#include "runtime/agreement/Blocks.h"
#include "runtime/library/Digest.h"

namespace mpilint::wrappers {

struct DigestedCall {
  struct Side {
    DigestEvent event;
    Footprint data{};
    std::int64_t mostBytes = INT64_MAX;
  };

  std::optional<Side> outgoing;
  std::optional<Side> incoming;
  std::shared_ptr<const RecordedGroup> senders; ///< For a receive from any source.
  bool hasStatus = false;
};

namespace {

using Side = DigestedCall::Side;

/// A message that a probe has taken out of the queue, and that has not been received yet.
struct MatchedMessages {
  std::mutex mutex;
  std::map<MPI_Message, DigestEvent> receives;
};

MatchedMessages &matchedMessages() {
  static auto *messages = new MatchedMessages;
  return *messages;
}

bool isLongDouble(TypeCode element) {
  static const std::array codes = {typeFacts(MPI_LONG_DOUBLE).code,
                                   typeFacts(MPI_C_LONG_DOUBLE_COMPLEX).code,
                                   typeFacts(MPI_CXX_LONG_DOUBLE_COMPLEX).code};
  return std::ranges::count(codes, element) != 0;
}

void logData(DigestEvent event, const Footprint &data, std::int64_t mostBytes) {
  DigestLog &log = DigestLog::get();
  const Digest digest =
      digestOf(data, {mostBytes, isLongDouble(event.element), log.mayReadBuffers});
  event.bytes = digest.bytes;
  event.digest = digest.hash;
  event.isUnread = data.isKnown() ? 0 : 1;
  const bool isShown =
      event.element != TypeCode::Derived && digest.bytes <= std::ssize(digest.data);
  log.add(event, slice(digest.data, 0, isShown ? digest.bytes : 0));
}

void logOutgoing(const DigestedCall &call) {
  if (call.outgoing)
    logData(call.outgoing->event, call.outgoing->data, INT64_MAX);
}

void logArrival(DigestEvent event) {
  event.kind = EventKind::Arrival;
  DigestLog::get().add(event);
}

/// Fills in what a receive or a probe left open, and logs the library's choice.
void resolveWildcards(DigestEvent &event, const RecordedGroup *senders, const MPI_Status &status) {
  if (senders == nullptr && event.tag != anyTag)
    return;
  event.peer = senders != nullptr ? senders->worldRankOf(status.MPI_SOURCE) : event.peer;
  event.tag = status.MPI_TAG;
  logArrival(event);
}

void logIncoming(const DigestedCall &call, const MPI_Status *status, PathId path) {
  if (!call.incoming || (call.hasStatus && status == nullptr))
    return;
  DigestEvent event = call.incoming->event;
  if (call.hasStatus)
    resolveWildcards(event, call.senders.get(), *status);
  event.path = path;
  logData(event, call.incoming->data,
          call.hasStatus ? receivedBytes(*status) : call.incoming->mostBytes);
}

DigestEvent eventOn(const Communicator &comm, EventKind kind, Call call, PathId path) {
  return {.kind = kind,
          .call = call,
          .group =
              static_cast<std::uint16_t>(comm.recorded.group->hash + 2 * comm.recorded.peers->hash),
          .communicator = comm.id,
          .path = path};
}

DigestEvent messageEvent(const Intercepted &intercepted, const MessageArguments &message,
                         const Communicator &comm, EventKind kind) {
  DigestEvent event = eventOn(comm, kind, intercepted.call, capturePath(intercepted.caller));
  event.peer = comm.recorded.peers->worldRankOf(message.rank);
  event.tag = message.tag == MPI_ANY_TAG ? anyTag : message.tag;
  return event;
}

Side messageSide(DigestEvent event, const MessageArguments &message) {
  Side side{event};
  side.event.element = typeFacts(message.type).element;
  addBuffer(side.data, message.buffer, message.count, message.type);
  return side;
}

std::optional<Side> matchedSide(const Intercepted &intercepted, const MessageArguments &receive) {
  const MPI_Message *message = nullptr;
  if (intercepted.arguments.read(Role::Message, message); message == nullptr)
    return std::nullopt;
  const std::lock_guard lock(matchedMessages().mutex);
  const auto found = matchedMessages().receives.extract(*message);
  if (found.empty())
    return std::nullopt;
  found.mapped().call = intercepted.call;
  found.mapped().path = capturePath(intercepted.caller);
  return messageSide(found.mapped(), receive);
}

void addCollectiveData(DigestedCall &digested, const DataCall &data, Call call) {
  const auto elementOf = [](const BufferArguments &side) {
    return side.hasTypes ? TypeCode::Derived : side.facts.element;
  };
  const Family family = callInfo(call).family;
  const bool sendsInPlace = data.inPlace && family != Family::Scatter;
  digested.outgoing->event.element = elementOf(sendsInPlace ? data.recv : data.send);
  digested.outgoing->data =
      sendsInPlace ? footprintInPlace(data, call) : footprintOf(data, data.send, call);

  Side output{digested.outgoing->event, footprintOf(data, data.recv, call)};
  output.event.kind = EventKind::Output;
  output.event.element = elementOf(data.recv);
  // The library may leave anything in the rest of a buffer that it used in place.
  if (family == Family::ReduceScatter)
    output.mostBytes = data.recv.amountOf(data.members->rank).bytes;
  if ((family != Family::Exscan || data.members->rank != 0) &&
      (!output.data.ranges().empty() || !output.data.isKnown()))
    digested.incoming = std::move(output);
}

} // namespace

DigestedPointer digestCollective(const Communicator &comm, const CollectiveCall &call,
                                 const DataCall *data) {
  if (comm.members.size() == 1 && comm.id != worldId)
    return nullptr;
  const auto digested = std::make_shared<DigestedCall>();
  DigestEvent &input =
      digested->outgoing.emplace(Side{eventOn(comm, EventKind::Input, call.call, call.path)}).event;
  input.peer = call.root;
  input.tag = static_cast<int>(call.op);
  input.number = comm.number + 1;
  if (data != nullptr)
    addCollectiveData(*digested, *data, call.call);
  if (callInfo(call.call).mode != Mode::Persistent)
    logOutgoing(*digested);
  return digested;
}

DigestedPointer digestMessage(const Intercepted &intercepted, const MessageCall &call,
                              const Communicator *comm) {
  const auto digested = std::make_shared<DigestedCall>();
  // That of MPI_Isendrecv tells nothing.
  digested->hasStatus = !call.sends || intercepted.request == nullptr;
  if (comm == nullptr) {
    digested->incoming = matchedSide(intercepted, call.receive);
  } else if (intercepted.arguments.info.family != Family::Probe) {
    if (call.send.rank != MPI_PROC_NULL)
      digested->outgoing =
          messageSide(messageEvent(intercepted, call.send, *comm, EventKind::Send), call.send);
    if (call.receive.rank != MPI_PROC_NULL)
      digested->incoming = messageSide(
          messageEvent(intercepted, call.receive, *comm, EventKind::Receive), call.receive);
    if (call.receive.rank == MPI_ANY_SOURCE)
      digested->senders = comm->recorded.peers;
  }
  if (intercepted.mode() != Mode::Persistent)
    logOutgoing(*digested);
  return digested;
}

void endOrAwait(const DigestedPointer &digested, const MPI_Request *request,
                const MPI_Status *status) {
  if (request == nullptr)
    return logIncoming(*digested, status, digested->incoming ? digested->incoming->event.path : 0);
  // Other requests may share their handle with those of another thread.
  const Call call = thisThread().current.call;
  if (!digested->incoming && callInfo(call).mode != Mode::Persistent)
    return;
  // Nothing else follows the request of an MPI_Imrecv.
  if (callInfo(call).family == Family::MatchedRecv)
    requestTable().add(request, RequestRecord{.startedAt = {},
                                              .peer = anyPeer,
                                              .call = call,
                                              .state = RequestState::Active});
  if (TrackedRequest *entry = requestTable().find(*request, UINT64_MAX))
    entry->digested = digested;
}

void digestProbe(const Intercepted &intercepted, const MessageCall &call,
                 const Communicator &comm) {
  if (call.receive.rank == MPI_PROC_NULL)
    return;
  DigestEvent event = messageEvent(intercepted, call.receive, comm, EventKind::Receive);
  // A loop may probe its peers in turn, and take whichever is first.
  if (call.flag != nullptr && event.peer != anyPeer && event.tag != anyTag)
    logArrival(event);
  resolveWildcards(event, event.peer == anyPeer ? comm.recorded.peers.get() : nullptr,
                   *call.status);
  if (const MPI_Message *message = nullptr; intercepted.arguments.read(Role::Message, message)) {
    const std::lock_guard lock(matchedMessages().mutex);
    matchedMessages().receives[*message] = event;
  }
}

void digestStart(const TrackedRequest &entry) {
  logOutgoing(*static_cast<const DigestedCall *>(entry.digested.get()));
}

void digestCompletion(TrackedRequest *entry, const MPI_Status *status, std::optional<int> index,
                      PathId path) {
  if (entry != nullptr && entry->record->state == RequestState::Inactive)
    return;
  const auto *call =
      entry != nullptr ? static_cast<const DigestedCall *>(entry->digested.get()) : nullptr;
  const bool receives =
      call != nullptr && call->incoming && !std::exchange(entry->isDigested, true);
  if (const Call made = thisThread().current.call;
      index || (receives && (made == Call::Test || made == Call::Request_get_status))) {
    // Sends that complete at once share a handle, so only their index tells them apart.
    DigestEvent choice = receives ? call->incoming->event : DigestEvent{.peer = anyPeer};
    choice.call = made;
    choice.path = path;
    choice.number = index.value_or(0);
    logArrival(choice);
  }
  int isCancelled = 0;
  if (receives && status != nullptr && entry->record->cancelled != 0)
    PMPI(Test_cancelled)(status, &isCancelled);
  if (receives && isCancelled == 0)
    logIncoming(*call, status, path);
}

} // namespace mpilint::wrappers
