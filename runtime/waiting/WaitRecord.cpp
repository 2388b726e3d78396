#include "runtime/waiting/WaitRecord.h"

#include "runtime/library/MutedErrors.h"
#include <utility>

namespace mpilint::waiting {
namespace {

/// False if it has failed. `update(change)` applies a change to the request's entry. MPI is asked
/// between two of those, since it may call the program back.
template <class Update> bool refresh(MPI_Request handle, Update update) {
  Direction direction = Direction::Other;
  update([&](const TrackedRequest &entry) {
    if (entry.record->state == RequestState::Active)
      direction = entry.record->direction;
  });
  if (direction == Direction::Other)
    return true;
  int complete = 0;
  MPI_Status status{};
  // Open MPI tells of a failure only in the status.
  if (PMPI(Request_get_status)(handle, &complete, &status) != MPI_SUCCESS ||
      (complete != 0 && direction == Direction::Receive && status.MPI_ERROR != MPI_SUCCESS))
    return false;
  if (complete != 0)
    update([&](const TrackedRequest &entry) {
      entry.record->state = RequestState::Complete;
      entry.countReceived(&status);
    });
  return true;
}

void markEpochs(const ThreadRecord &thread, const Envelope &awaited) {
  live().forEach<RequestChunk>(placement().localRank, ChunkKind::Requests, [&](auto &requests) {
    for (RequestRecord &epoch : requests)
      if (epoch.state != RequestState::Unused && epoch.communicator == awaited.communicator &&
          epoch.direction == awaited.direction &&
          (epoch.direction == Direction::Lock
               ? awaited.peer == anyPeer || epoch.peer == anyPeer || epoch.peer == awaited.peer
               : epoch.tag == awaited.tag))
        epoch.waiter = thread.index + 1;
  });
}

} // namespace

bool refreshRequest(MPI_Request handle) {
  return refresh(handle, [&](auto change) { requestTable().update(handle, change); });
}

bool refreshRequests(std::span<const MPI_Request> awaited) {
  const MutedErrors muted;
  // Otherwise another thread may complete any request but the awaited ones at any time.
  if (!placement().threadMultiple)
    requestTable().forEach(
        [](TrackedRequest &entry) { refresh(entry.handle, [&](auto change) { change(entry); }); });
  return std::ranges::all_of(awaited, refreshRequest);
}

void WaitRecord::unmarkRequests(const ThreadRecord &thread) {
  if (std::exchange(described_, true))
    return;
  live().forEach<RequestChunk>(placement().localRank, ChunkKind::Requests, [&](auto &requests) {
    // Another thread may have begun to wait for one of them, and must keep its mark.
    for (RequestRecord &request : requests)
      if (int own = thread.index + 1; shared(request.waiter).load(std::memory_order_relaxed) == own)
        shared(request.waiter).compare_exchange_strong(own, 0);
  });
}

RequestRecord &WaitRecord::ownRecord(std::size_t index) {
  if (own_[index] == nullptr)
    own_[index] = &requestTable().add(nullptr, RequestRecord{});
  return *own_[index]->record;
}

void WaitRecord::clear() {
  for (TrackedRequest *&entry : own_)
    if (entry != nullptr)
      requestTable().drop(*std::exchange(entry, nullptr));
  described_ = false;
}

void WaitRecord::describe(ThreadRecord &thread, std::span<const Envelope> messages,
                          RequestState state) {
  unmarkRequests(thread);
  if (callInfo(thread.current.call).family == Family::OneSided)
    return markEpochs(thread, messages.front());
  for (std::size_t next = 0; const Envelope &message : messages) {
    if (message.direction == Direction::Other)
      continue;
    RequestRecord &record = ownRecord(next++);
    describeMessage(record, message, thread.current.call, {thread.current.returnAddress, 0}, state);
    record.position = -1;
    record.waiter = thread.index + 1;
  }
}

void WaitRecord::describe(ThreadRecord &thread, std::span<const MPI_Request> requests,
                          std::optional<Direction> only) {
  unmarkRequests(thread);
  for (const MPI_Request &handle : requests) {
    if (handle == MPI_REQUEST_NULL)
      continue;
    const auto mark = [&](RequestRecord &record) {
      if (only && record.direction != only)
        return;
      record.position = static_cast<std::int32_t>(&handle - requests.data());
      record.waiter = thread.index + 1;
    };
    // One entry stands for all that we do not follow, any of which may complete.
    if (!requestTable().update(handle, [&](const TrackedRequest &entry) { mark(*entry.record); }))
      mark(ownRecord(0) = {.startedAt = {},
                           .peer = anyPeer,
                           .call = thread.current.call,
                           .state = RequestState::Complete});
  }
}

} // namespace mpilint::waiting
