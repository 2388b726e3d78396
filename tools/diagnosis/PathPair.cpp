#include "tools/diagnosis/PathPair.h"

#include <algorithm>

namespace mpilint::diagnosis {
namespace {

bool endsLoop(const PathFrame &step, std::uint32_t branch) {
  return (step.routine->branches[branch].flags & SiteTable::Branch::Loop) != 0;
}

bool isInLoop(const PathFrame &step, const Conditions &conditions) {
  return std::ranges::any_of(conditions,
                             [&](const auto &entry) { return endsLoop(step, entry.first); });
}

} // namespace

Conditions conditionsOn(const SiteTable::Routine &routine,
                        const std::vector<SiteTable::Guard> &guards) {
  Conditions conditions;
  const auto add = [&](const SiteTable::Guard &guard, bool inThisRound) {
    const std::uint64_t way = std::uint64_t{1} << (guard.way % 64);
    const auto known = std::ranges::find(conditions, guard.branch, &Conditions::value_type::first);
    if (known == conditions.end())
      conditions.emplace_back(guard.branch, way);
    else if (inThisRound)
      known->second |= way;
  };
  for (const SiteTable::Guard &guard : guards)
    add(guard, true);
  for (std::size_t i = 0; i < conditions.size(); ++i) { // It grows.
    const SiteTable::Branch &branch = routine.branches[conditions[i].first];
    for (const SiteTable::Guard &guard : branch.guards)
      add(guard, routine.branches[guard.branch].line <= branch.line);
  }
  return conditions;
}

Conditions conditionsOn(const PathFrame &step) {
  return step.place != nullptr ? conditionsOn(*step.routine, step.place->guards) : Conditions();
}

std::uint64_t waysOf(const Conditions &conditions, std::uint32_t branch) {
  const auto found = std::ranges::find(conditions, branch, &Conditions::value_type::first);
  return found != conditions.end() ? found->second : 0;
}

PathPair::PathPair(std::array<RankPath, 2> both, std::vector<PathFrame> previous)
    : sides(std::move(both)), fork(sharedFrames(sides[0].steps, sides[1].steps)),
      previous_(std::move(previous)) {}

const PathFrame *PathPair::rivalOf(unsigned side) const {
  const std::vector<PathFrame> &own = sides[side].steps;
  const std::vector<PathFrame> &other = sides[1 - side].steps;
  return fork < own.size() && fork < other.size() && sameRoutine(own[fork], other[fork])
             ? &other[fork]
             : nullptr;
}

bool PathPair::isCounted(FunctionId function) const {
  return std::ranges::all_of(sides, [&](const RankPath &side) {
    return side.trail != nullptr && !side.trail->hasLost(function);
  });
}

int PathPair::completions(unsigned side, FunctionId function) const {
  const auto &entries = sides[side].trail->entries;
  return entries[function % entries.size()] -
         static_cast<int>(std::ranges::count(sides[side].steps, function, &PathFrame::function));
}

std::optional<int> PathPair::extraRuns(unsigned side, std::size_t level) const {
  constexpr int mostInStep = 8;
  const FunctionId function = sides[side].steps[level].function;
  if (function == 0 || !isCounted(function))
    return std::nullopt;
  const int lead = completions(1 - side, function) - completions(side, function);
  const int extra = (lead % Trail::lost + Trail::lost) % Trail::lost;
  return extra <= mostInStep ? std::optional(extra) : std::nullopt;
}

/// Of the first compiled function beyond the fork.
std::optional<int> PathPair::extraRunsOfCallee(unsigned side) const {
  const std::vector<PathFrame> &steps = sides[side].steps;
  for (std::size_t level = fork + (rivalOf(side) != nullptr ? 1 : 0); level < steps.size(); ++level)
    if (steps[level].function != 0)
      return extraRuns(side, level);
  return std::nullopt;
}

bool PathPair::hasOwnLoop(unsigned side, std::size_t level) const {
  const PathFrame &step = sides[side].steps[level];
  const Conditions others = level == fork ? conditionsOn(*rivalOf(side)) : Conditions();
  return std::ranges::any_of(conditionsOn(step), [&](const auto &entry) {
    return endsLoop(step, entry.first) && waysOf(others, entry.first) == 0;
  });
}

bool PathPair::sharesLoop(std::size_t level) const {
  const PathFrame &step = sides[0].steps[level];
  const Conditions others = conditionsOn(sides[1].steps[level]);
  return std::ranges::any_of(conditionsOn(step), [&](const auto &entry) {
    return endsLoop(step, entry.first) && waysOf(others, entry.first) != 0;
  });
}

/// Then some loop must have brought it there.
bool PathPair::liesBeforePrevious(unsigned side) const {
  const std::vector<PathFrame> &steps = sides[side].steps;
  const std::size_t shared = sharedFrames(steps, previous_);
  return shared == steps.size() || shared == previous_.size() ||
         !sameRoutine(steps[shared], previous_[shared]) ||
         steps[shared].line() < previous_[shared].line();
}

/// Whether that loop is in the function of the fork or further out, and not in one of its callees.
bool PathPair::hasGoneRound(unsigned side) const {
  const std::size_t shared = sharedFrames(sides[side].steps, previous_);
  if (!liesBeforePrevious(side) || shared <= fork)
    return liesBeforePrevious(side);
  const std::vector<PathFrame> &steps = sides[side].steps;
  for (std::size_t level = fork + 1; level < steps.size(); ++level) {
    if (const std::optional<int> extra = extraRuns(side, level))
      return *extra == 0;
    if (level <= shared && hasOwnLoop(side, level))
      return false;
  }
  return true;
}

/// Whether its call is known to come before the other's, going on from the previous collective.
bool PathPair::comesFirst(unsigned side) const {
  const bool isAbove = sides[side].steps[fork].line() < sides[1 - side].steps[fork].line();
  bool inLoop = false;
  for (std::size_t level = 0; level <= fork; ++level)
    inLoop |= sharesLoop(level);
  if (!inLoop || previous_.empty())
    return isAbove && !inLoop;
  if (sharedFrames(sides[0].steps, previous_) < fork || hasGoneRound(0) == hasGoneRound(1))
    return isAbove;
  // Unless the other has left the loop, the one in the next round has skipped the other's call.
  return hasGoneRound(side) ? hasOwnLoop(side, fork) : !hasOwnLoop(1 - side, fork);
}

/// Whether the other side is further on in the same run of the function in which the paths fork.
bool PathPair::isPassedInOneRun(unsigned side) const {
  const std::vector<PathFrame> &steps = sides[side].steps;
  const PathFrame *rival = rivalOf(side);
  if (rival == nullptr || rival->line() <= steps[fork].line() || sides[0].trail == nullptr ||
      sides[1].trail == nullptr)
    return false;
  bool inLoop = false;
  for (std::size_t level = fork;; --level) {
    inLoop |= sharesLoop(level);
    if (steps[level].function != 0)
      return extraRuns(side, level) == 0 && (!inLoop || hasYetToMakeRivalCall(side));
  }
}

/// In a loop, a rank on a later line may be a round behind. This side would then have finished the
/// call that the other is in, unless a branch can skip it.
bool PathPair::hasYetToMakeRivalCall(unsigned side) const {
  const std::vector<PathFrame> &other = sides[1 - side].steps;
  const Conditions own = conditionsOn(sides[side].steps[fork]);
  for (std::size_t level = fork; level + 1 < other.size(); ++level) {
    for (const auto &[branch, ways] : conditionsOn(other[level]))
      if (level != fork || waysOf(own, branch) == 0 || (waysOf(own, branch) & ~ways) != 0)
        return false;
    // Without a count, this side may have run it on a path that needs no frame.
    if (const FunctionId callee = other[level + 1].function; callee != 0)
      return isCounted(callee) && completions(0, callee) == completions(1, callee) &&
             completions(0, callee) != 0;
  }
  return false;
}

bool PathPair::isPassed(unsigned side) const {
  const PathFrame *rival = rivalOf(side);
  if (areInArms() || (fork == 0 && rival == nullptr) || fork >= sides[side].steps.size())
    return false;
  const bool hasRunCallee = extraRunsOfCallee(side) > 0 && !(extraRunsOfCallee(1 - side) > 0);
  const Standing other = sides[1 - side].standing;
  const bool isFirst = rival != nullptr && comesFirst(side);
  const bool isSecond = rival != nullptr && comesFirst(1 - side);
  // Between two collectives a rank can go round a loop any number of times.
  if ((isFirst || isSecond) && other == Standing::InCollective && sides[side].standing == other)
    return isFirst;
  if (isFirst && other != Standing::Elsewhere && !sharesLoop(fork))
    return true;
  return isPassedInOneRun(side) || (hasRunCallee && (!isSecond || sharesLoop(fork)));
}

bool PathPair::wasPassedTogether(unsigned side, std::size_t level, std::uint32_t branch) const {
  const PathFrame &step = sides[side].steps[level];
  const std::size_t shared = sharedFrames(sides[side].steps, previous_);
  if (level > shared || level >= previous_.size() || !sameRoutine(step, previous_[level]) ||
      waysOf(conditionsOn(previous_[level]), branch) != waysOf(conditionsOn(step), branch))
    return false;
  if (!liesBeforePrevious(side))
    return true;
  // A loop has gone round since then, so only what lies outside it is settled.
  return !endsLoop(step, branch) && level == fork && rivalOf(side) != nullptr &&
         hasOwnLoop(side, level) &&
         !isInLoop(step, conditionsOn(*step.routine, step.routine->branches[branch].guards));
}

} // namespace mpilint::diagnosis
