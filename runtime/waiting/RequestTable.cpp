#include "runtime/reporting/RaiseIncident.h"

#include "runtime/waiting/RequestTable.h"

#include <fmt/format.h>
#include <utility>

namespace mpilint::waiting {

void TrackedRequest::countByStatus(const MPI_Status *status) const {
  // Another thread has cancelled it during a call that ignores statuses.
  if (status == nullptr)
    return giveUpCounting();
  int cancelled = 0;
  if (record->cancelled != 0)
    PMPI(Test_cancelled)(status, &cancelled);
  const Envelope receive{record->communicator, 0, record->peer, record->tag, 0, {}, senders};
  if (cancelled == 0)
    receive.countReceived(status);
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

void trackCollective(MPI_Request request, const CollectiveCall &call) {
  if (request == MPI_REQUEST_NULL)
    return;
  TrackedRequest &entry = requestTable().add(request);
  entry.persistent = callInfo(call.call).mode == Mode::Persistent;
  // The starts of a persistent collective have no number, so nothing tells who has made them.
  *entry.record = {.communicator = call.communicator,
                   .startedAt = {thisThread().current.returnAddress, call.path},
                   .count = static_cast<std::int64_t>(call.number),
                   .peer = anyPeer,
                   .call = call.call,
                   .direction = entry.persistent ? Direction::Other : Direction::Collective,
                   .state = entry.persistent ? RequestState::Inactive : RequestState::Active};
}

void warnOfUnfinishedCollectives() {
  std::vector<RequestRecord> unfinished;
  requestTable().forEach([&](const TrackedRequest &entry) {
    if (entry.record->direction == Direction::Collective)
      unfinished.push_back(*entry.record);
  });
  for (const RequestRecord &request : unfinished)
    warnJob({.kind = IncidentKind::UnfinishedCollective,
             .communicator = request.communicator,
             .number = static_cast<std::uint64_t>(request.count),
             .text = fmt::format("rank {} never completed its {}", placement().rank,
                                 callInfo(request.call).name),
             .cause = request.startedAt.returnAddress % (4 * kibibyte) + 1});
}

} // namespace mpilint::waiting
