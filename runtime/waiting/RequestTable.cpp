#include "runtime/waiting/RequestTable.h"

namespace mpilint::waiting {

TrafficRecord::Key TrackedRequest::keyByStatus(const MPI_Status *status) const {
  constexpr TrafficRecord::Key none{anyPeer};
  // Another thread has cancelled it during a call that ignores statuses.
  if (status == nullptr)
    return giveUpCounting(), none;
  int cancelled = 0;
  if (record->cancelled != 0)
    PMPI(Test_cancelled)(status, &cancelled);
  const Envelope receive{record->communicator, 0, record->peer, record->tag, {}, {}, senders};
  return cancelled == 0 ? receive.keyOf(status) : none;
}

TrackedRequest **RequestTable::preferVariable(TrackedRequest **newest,
                                              const MPI_Request *variable) {
  const MPI_Request handle = (*newest)->handle;
  TrackedRequest **link = &(*newest)->next;
  int steps = 0;
  for (; *link != nullptr && steps < longestSearch; link = &(*link)->next, ++steps)
    if ((*link)->handle == handle && (*link)->variable == variable)
      return link;
  for (TrackedRequest *other = (*newest)->next; steps-- > 0; other = other->next)
    other->record->mayBeAnother |= other->handle == handle ? 1 : 0;
  return newest;
}

TrackedRequest *RequestTable::findAlike(Shard &shard, MPI_Request handle) {
  TrackedRequest *entry = shard.bucketOf(handle);
  for (int steps = 0; entry != nullptr && steps < longestSearch; entry = entry->next, ++steps)
    if (entry->handle == handle && !entry->persistent &&
        entry->record->direction != Direction::Receive &&
        entry->record->direction != Direction::Collective &&
        entry->record->startedAt.returnAddress == thisThread().current.returnAddress)
      return entry;
  return nullptr;
}

void RequestTable::grow(Shard &shard) {
  if (shard.spare == nullptr) {
    for (RequestRecord &record : *live().allocateChunk<RequestChunk>(ChunkKind::Requests))
      recycle(shard, *new TrackedRequest{.record = &record});
  }
  if (shard.count <= shard.buckets.size())
    return;
  std::vector<TrackedRequest *> entries;
  for (TrackedRequest *entry : shard.buckets)
    for (; entry != nullptr; entry = entry->next)
      entries.push_back(entry);
  shard.buckets.assign(shard.buckets.size() * 4, nullptr);
  // Backwards, so that the newest entry of a handle stays first.
  for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry)
    (*entry)->next = std::exchange(shard.bucketOf((*entry)->handle), *entry);
}

void RequestTable::drop(TrackedRequest &entry) {
  Shard &shard = shardOf(MPI_REQUEST_NULL);
  const Guard guard(shard);
  recycle(shard, entry);
}

void RequestTable::forEach(const std::function<void(TrackedRequest &)> &visit) {
  for (Shard &shard : shards_) {
    const Guard guard(shard);
    for (TrackedRequest *entry : shard.buckets)
      for (; entry != nullptr; entry = entry->next)
        visit(*entry);
  }
}

void trackCollective(const MPI_Request *request, const CollectiveCall &call) {
  if (*request == MPI_REQUEST_NULL)
    return;
  const bool persistent = callInfo(call.call).mode == Mode::Persistent;
  requestTable().add(request, [&](TrackedRequest &entry) {
    entry.persistent = persistent;
    // The starts of a persistent collective have no number, so nothing tells who has made them.
    *entry.record = {.communicator = call.communicator,
                     .startedAt = {thisThread().current.returnAddress, call.path},
                     .count = static_cast<std::int64_t>(call.number),
                     .peer = anyPeer,
                     .call = call.call,
                     .direction = persistent ? Direction::Other : Direction::Collective,
                     .state = persistent ? RequestState::Inactive : RequestState::Active};
  });
}

} // namespace mpilint::waiting
