#include "runtime/snapshot/Sightings.h"

namespace mpilint::snapshot {
namespace {

TypeCode blockType(const CollectiveCall &call) {
  return call.sendType != TypeCode::None ? call.sendType : call.recvType;
}

bool mismatches(const Snapshot &snapshot, CommunicatorId id, const Sightings &seen) {
  if (seen.shapesDiffer)
    return true;
  const CommunicatorSnapshot *comm = seen.amounts != 0 ? snapshot.communicator(id) : nullptr;
  return comm && seen.ranks == comm->members->size() + comm->remoteMembers->size();
}

} // namespace

std::map<CollectiveKey, Sightings> collectSightings(const Snapshot &snapshot) {
  std::map<const History *, std::size_t> sharers;
  for (const RankSnapshot &rank : snapshot.ranks)
    for (const ThreadSnapshot &thread : rank.threads)
      ++sharers[thread.history.get()];
  std::map<CollectiveKey, Sightings> all;
  for (const auto &[history, count] : sharers) {
    std::size_t age = history->size();
    for (const HistoryEntry &entry : *history) {
      const CollectiveCall &call = entry.call;
      Sightings &seen = all[{call.communicator, call.number}];
      if (!seen.first)
        seen.first = &call;
      seen.ranks += count;
      seen.amounts += call.amounts * count;
      seen.age = std::max(seen.age, age--);
      seen.shapesDiffer |= call.shape != seen.first->shape;
      seen.typesDiffer |= call.oddSender != CollectiveCall::noRank ||
                          blockType(call) != blockType(*seen.first) ||
                          (call.recvType != TypeCode::None && call.recvType != blockType(call));
    }
  }
  return all;
}

std::optional<Incident> findMismatch(const Snapshot &snapshot, CommunicatorId preferred) {
  std::optional<Incident> best;
  std::size_t bestAge = 0;
  for (const auto &[key, seen] : collectSightings(snapshot)) {
    if (!mismatches(snapshot, key.first, seen))
      continue;
    const Incident found{IncidentKind::CollectiveMismatch, key.first, key.second, mismatchText};
    if (key.first == preferred)
      return found;
    if (!best || (key.first != best->communicator && seen.age > bestAge)) {
      best = found;
      bestAge = seen.age;
    }
  }
  return best;
}

} // namespace mpilint::snapshot
