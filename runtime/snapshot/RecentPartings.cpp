#include "runtime/snapshot/RecentPartings.h"

#include "runtime/snapshot/Sightings.h"

#include <algorithm>
#include <set>

namespace mpilint::snapshot {
namespace {

using PathsByCall = std::map<CollectiveKey, PathDigest>;

void addPath(PathsByCall &all, CollectiveKey key, PathId path) {
  all.try_emplace(key, PathDigest::of(path)).first->second.merge(PathDigest::of(path));
}

PathsByCall savedAndRecentPaths(const Snapshot &snapshot) {
  PathsByCall all;
  std::set<const History *> seen;
  for (const RankSnapshot &rank : snapshot.ranks) {
    for (const PartingSnapshot &parting : rank.partings)
      addPath(all, {parting.communicator, parting.number}, parting.path);
    for (const ThreadSnapshot &thread : rank.threads) {
      if (!seen.insert(thread.history.get()).second)
        continue;
      // Calls that never wait may rightly come anywhere, and unwound paths say too little alone.
      for (const HistoryEntry &entry : *thread.history)
        if (const auto path = snapshot.paths.find(entry.call.path);
            path != snapshot.paths.end() && !path->second.frames.empty() &&
            callInfo(entry.call.call).mode == Mode::Blocking &&
            callInfo(entry.call.call).family != Family::Free)
          addPath(all, {entry.call.communicator, entry.call.number}, entry.call.path);
    }
  }
  return all;
}

void addParting(RankSnapshot &rank, CollectiveKey key) {
  const auto isThere = [&](const PartingSnapshot &parting) {
    return CollectiveKey(parting.communicator, parting.number) == key;
  };
  if (const auto found = rank.find(key.first, key.second);
      found && std::ranges::none_of(rank.partings, isThere))
    rank.partings.push_back({key.first, key.second, found.entry->call.path,
                             callInfo(found.entry->call.call).has(Role::Root), nullptr});
}

} // namespace

void addRecentPartings(Snapshot &snapshot) {
  // A mismatch is no parting that passed unnoticed, and neither is anything after it.
  const std::optional<Incident> mismatch = findMismatch(snapshot);
  std::set<std::tuple<CommunicatorId, PathId, PathId>> known;
  for (const auto &[key, paths] : savedAndRecentPaths(snapshot))
    if (paths.differs() && known.size() < RankPaths::partingsKept &&
        !(mismatch && mismatch->communicator == key.first && mismatch->number <= key.second) &&
        known.emplace(key.first, paths.lowest, paths.highest).second)
      for (RankSnapshot &rank : snapshot.ranks)
        addParting(rank, key);
}

} // namespace mpilint::snapshot
