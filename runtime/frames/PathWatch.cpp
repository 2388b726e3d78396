// Follows the call paths of one communicator's collectives: where they part, and whether they slip.
#include "runtime/frames/PathWatch.h"

#include "runtime/frames/FrameArray.h"
#include "runtime/frames/SiteTables.h"
#include "runtime/frames/Steps.h"

#include <algorithm>
#include <atomic>
#include <link.h>
#include <map>
#include <mutex>
#include <set>
#include <utility>

namespace mpilint {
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

const SiteTables &ownTables() {
  static auto *tables = new SiteTables; // Outlives the program's static destructors.
  const auto add = [](dl_phdr_info *module, std::size_t, void *) {
    tables->addModule(module->dlpi_name[0] != '\0' ? module->dlpi_name : "/proc/self/exe");
    return 0;
  };
  dl_iterate_phdr(add, nullptr);
  return *tables;
}

enum class Relation : std::uint8_t {
  Innocent,   ///< Or not known well enough to tell from the arms of one branch.
  Dispatched, ///< One indirect call leads to both.
  Separate,
};

Relation relate(PathId first, PathId second) {
  const RankPaths *paths = pathArea();
  const std::optional<RawPath> a = paths != nullptr ? findPath(*paths, first) : std::nullopt;
  const std::optional<RawPath> b = paths != nullptr ? findPath(*paths, second) : std::nullopt;
  if (!a || !b || a->frames.empty() || b->frames.empty())
    return Relation::Innocent;
  const SiteTables &tables = ownTables();
  const std::vector<Step> stepsA = stepsOf(*a, tables);
  const std::vector<Step> stepsB = stepsOf(*b, tables);
  const std::size_t shared = sharedSteps(stepsA, stepsB);
  if (shared == stepsA.size() || shared == stepsB.size() || stepsA[shared].gapBelow ||
      stepsB[shared].gapBelow || areAlternatives(stepsA, stepsB))
    return Relation::Innocent;
  if (sameRoutine(stepsA[shared], stepsB[shared]))
    return Relation::Separate;
  // Paths with nothing in common come from different threads.
  return shared > 0 ? Relation::Dispatched : Relation::Innocent;
}

} // namespace

struct PathWatch::History {
  struct Pairing {
    PathId own = 0;
    PathId other = 0;
    auto operator<=>(const Pairing &) const = default;
  };

  std::set<std::pair<PathId, PathId>> saved; ///< By digest, so that all members save the same ones.
  std::set<Pairing> pairings;
  std::multimap<PathId, PathId> ownByOther;
  bool warned = false;

  /// This rank is now at a call that others made earlier, while it was somewhere else.
  [[nodiscard]] bool showsSlip(const Pairing &now) const {
    const auto [begin, end] = ownByOther.equal_range(now.own);
    return std::any_of(begin, end, [&](const auto &earlier) {
      const Relation relation = relate(earlier.second, now.own);
      return relation == Relation::Separate ||
             (relation == Relation::Dispatched && earlier.second == now.other);
    });
  }
};

PathWatch::PathWatch() = default;
PathWatch::~PathWatch() = default;
PathWatch::PathWatch(PathWatch &&other) noexcept = default;
PathWatch &PathWatch::operator=(PathWatch &&other) noexcept = default;

bool PathWatch::agreed(const CollectiveCall &call, PathDigest all) {
  const bool slipped = all.differs() && parted(call, all);
  if (ThreadFrames *frames = frameThread.frames; frames != nullptr && !all.differs())
    frames->trail.tickAtCollective = frames->trail.tick;
  return slipped;
}

bool PathWatch::parted(const CollectiveCall &call, PathDigest all) {
  if (!history_)
    history_ = std::make_unique<History>();
  History &history = *history_;
  if (history.saved.size() < mostRemembered &&
      history.saved.insert({all.lowest, all.highest}).second) {
    const std::lock_guard lock(partingLock);
    saveParting(call);
  }

  // Barriers that slip exchange nothing wrong, and the sides of a rooted call differ by design.
  if (history.warned || !callInfo(call.call).movesData() || callInfo(call.call).has(Role::Root))
    return false;
  for (const PathId other : {all.lowest, all.highest}) {
    const History::Pairing now{call.path, other};
    if (other == call.path || history.pairings.size() >= mostRemembered ||
        !history.pairings.insert(now).second)
      continue;
    const std::lock_guard lock(partingLock);
    history.warned |= history.showsSlip(now);
    history.ownByOther.emplace(other, call.path);
  }
  return history.warned;
}

} // namespace mpilint
