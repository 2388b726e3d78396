// Follows the call paths of one communicator's collectives: where they part, and whether they slip.
#include "runtime/base/FloatEnvironment.h"
#include "runtime/recorder/Slips.h"
#include "runtime/recorder/UnwoundPartings.h"

#include "runtime/recorder/PathWatch.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <utility>

namespace mpilint::recorder {
namespace {

/// Bounds the memory of a program whose ranks part in ever new ways.
constexpr std::size_t mostRemembered = 4096;

std::mutex partingLock;

void saveParting(const CollectiveCall &call) {
  RankPaths *paths = pathArea();
  if (paths == nullptr)
    return;
  constexpr unsigned half = RankPaths::partingsKept / 2;
  const unsigned count = paths->partingCount;
  SavedParting &saved = paths->partings[count < half ? count : half + (count % half)];
  if (!commitInPathArea(&saved, sizeof saved))
    return;
  std::atomic_ref(saved.number).store(0);
  saved.communicator = call.communicator;
  saved.path = call.path;
  saved.rooted = callInfo(call.call).has(Role::Root);
  const Trail *trail = threadTrail();
  saved.trail = trail != nullptr ? *trail : Trail{};
  std::atomic_ref(saved.number).store(call.number);
  ++paths->partingCount;
}

} // namespace

struct PathWatch::History {
  std::set<std::pair<PathId, PathId>> saved; ///< By digest, so that all members save the same ones.
  std::set<Pairing> pairings;
  std::multimap<PathId, PathId> ownByOther;
  Pairing latest;
  std::uint64_t latestNumber = 0;
  UnwoundPartings unwound;
  bool warned = false;

  [[nodiscard]] bool showsSlip(Pairing now, std::uint64_t number) const {
    if (!frameThread.pathHasFrames)
      return latestNumber + 1 == number && isIndirectSwap(latest, now);
    const auto [begin, end] = ownByOther.equal_range(now.own);
    return isSwap(latest, now) || std::any_of(begin, end, [&](const auto &earlier) {
             return isLateArrival({earlier.second, earlier.first}, now);
           });
  }
};

PathWatch::PathWatch() = default;
PathWatch::~PathWatch() = default;
PathWatch::PathWatch(PathWatch &&other) noexcept = default;
PathWatch &PathWatch::operator=(PathWatch &&other) noexcept = default;

bool PathWatch::follow(const CollectiveCall &call, PathDigest all) {
  if (history_ && history_->unwound.awaits(frameThread.pathIsNew)) [[unlikely]] {
    const std::lock_guard lock(partingLock);
    history_->unwound.follow(call, all, frameThread.pathIsNew);
  }
  if (all.differs())
    return parted(call, all);
  noteSamePath();
  return false;
}

bool PathWatch::parted(const CollectiveCall &call, PathDigest all) {
  if (!history_)
    history_ = std::make_unique<History>();
  History &history = *history_;
  if (history.saved.size() < mostRemembered &&
      history.saved.insert({all.lowest, all.highest}).second) {
    const std::lock_guard lock(partingLock);
    if (frameThread.pathHasFrames)
      saveParting(call);
    else
      history.unwound.save(call, all);
  }

  // Barriers that slip exchange nothing wrong, and the sides of a rooted call differ by design.
  if (history.warned || !callInfo(call.call).movesData() || callInfo(call.call).has(Role::Root))
    return false;
  for (const PathId other : {all.lowest, all.highest}) {
    const Pairing now{call.path, other};
    if (other == call.path || history.pairings.size() >= mostRemembered ||
        !history.pairings.insert(now).second)
      continue;
    const std::lock_guard lock(partingLock);
    const DefaultFloatEnvironment environment; // For the hash tables.
    history.warned |= history.showsSlip(now, call.number);
    history.ownByOther.emplace(other, call.path);
    history.latest = now;
    history.latestNumber = call.number;
  }
  return history.warned;
}

} // namespace mpilint::recorder
