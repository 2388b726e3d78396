// Judges, from one rank's own paths and the others' IDs alone, whether two collectives have
// slipped.
#include "runtime/recorder/Slips.h"

#include "runtime/paths/PathFrames.h"
#include "runtime/paths/SiteTables.h"
#include "runtime/recorder/FrameArray.h"

namespace mpilint::recorder {
namespace {

const SiteTables &ownTables() {
  static auto *tables = new SiteTables; // Outlives the program's static destructors.
  tables->addLoadedModules();
  return *tables;
}

/// Two of this rank's paths, which part at a step that both have recorded.
struct Fork {
  const SiteTables *tables = nullptr;
  std::array<RawPath, 2> raw;
  std::array<std::vector<PathFrame>, 2> steps{};
  std::size_t shared = 0;

  [[nodiscard]] bool isInOneRoutine() const {
    return sameRoutine(steps[0][shared], steps[1][shared]);
  }
  [[nodiscard]] std::span<const PathFrame> tail(unsigned side) const {
    return std::span(steps[side]).subspan(shared + 1);
  }
};

std::optional<Fork> forkOf(PathId first, PathId second) {
  const RankPaths *paths = pathArea();
  const std::optional<RawPath> a = paths != nullptr ? findPath(*paths, first) : std::nullopt;
  const std::optional<RawPath> b = paths != nullptr ? findPath(*paths, second) : std::nullopt;
  if (!a || !b || a->frames.empty() || b->frames.empty())
    return std::nullopt;
  Fork fork{&ownTables(), {*a, *b}};
  fork.steps = {framesOf(*a, *fork.tables), framesOf(*b, *fork.tables)};
  fork.shared = sharedFrames(fork.steps[0], fork.steps[1]);
  for (const std::vector<PathFrame> &steps : fork.steps)
    if (fork.shared == steps.size() || steps[fork.shared].gapBelow)
      return std::nullopt;
  return fork;
}

/// Whether `other` is one side's path, but for the line from which it leaves the fork. Another
/// rank's path is only an ID here, so this tries each site that could stand in.
bool isTwin(const Fork &fork, unsigned side, PathId other) {
  RawPath twin = fork.raw[side];
  for (FrameWord &word : twin.frames) {
    const SiteTables::FunctionRef *found = fork.tables->findFunction(word.function);
    const std::uint16_t own = word.site;
    for (unsigned index = 0; found != nullptr && index < found->function->places.size(); ++index) {
      word.site = siteCode(index, callsMpi(own));
      if (idOfPath(twin.frames) != other)
        continue;
      const std::vector<PathFrame> steps = framesOf(twin, *fork.tables);
      return steps.size() == fork.steps[side].size() && areOppositeArms(steps, fork.steps[side]) &&
             sharedFrames(std::span(steps).subspan(fork.shared + 1), fork.tail(side)) ==
                 fork.tail(side).size();
    }
    word.site = own;
  }
  return false;
}

} // namespace

bool isLateArrival(Pairing earlier, Pairing now) {
  const std::optional<Fork> fork = forkOf(earlier.own, now.own);
  if (!fork)
    return false;
  if (fork->isInOneRoutine())
    return !areAlternatives(fork->steps[0], fork->steps[1], threadTrail());
  // One indirect call leads to both. Paths with nothing in common come from different threads.
  return fork->shared > 0 && earlier.own == now.other;
}

bool isSwap(Pairing earlier, Pairing now) {
  const std::optional<Fork> fork = forkOf(earlier.own, now.own);
  return fork && fork->isInOneRoutine() && !fork->tail(0).empty() && !fork->tail(1).empty() &&
         !sameRoutine(fork->tail(0).front(), fork->tail(1).front()) &&
         !areAlternatives(fork->steps[0], fork->steps[1]) && isTwin(*fork, 0, now.other) &&
         isTwin(*fork, 1, earlier.other);
}

} // namespace mpilint::recorder
