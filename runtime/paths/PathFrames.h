// A call path as the source has it: one step for each call, inlined or not, with its guards.
#pragma once

#include "runtime/paths/Decode.h"

#include <map>
#include <mpilint/SiteTable.h>
#include <span>

namespace mpilint::paths {

struct PathFrame {
  const SiteTable *table = nullptr;
  const SiteTable::Routine *routine = nullptr;
  const SiteTable::Place *place = nullptr; ///< Null if the function has made no call yet.
  FunctionId function = 0;                 ///< Set unless the routine was inlined.
  bool gapBelow = false;

  [[nodiscard]] unsigned line() const { return place != nullptr ? place->line : routine->line; }
};

/// Outermost first.
std::vector<PathFrame> framesOf(const RawPath &path, const SiteTables &tables);

/// Null if there is no trail, or the branch is not in it.
const BranchCount *findCount(const Trail *trail, BranchId branch);

std::string fileOf(const SiteTable &table, const SiteTable::Routine &routine);

/// Also across units, each of which has its own record of an inline function.
bool sameRoutine(const PathFrame &a, const PathFrame &b);

/// How many steps the paths share.
std::size_t sharedFrames(std::span<const PathFrame> a, std::span<const PathFrame> b);

struct Condition {
  std::uint64_t ways = 0; ///< A bit for each way that leads to the call.
  unsigned distance = 0;  ///< 0 for the innermost.
};

/// All branches that decide whether the step is taken, by their index in its routine.
std::map<std::uint32_t, Condition> conditionsOf(const PathFrame &step);

/// Whether the paths part in different arms of one branch.
bool areOppositeArms(std::span<const PathFrame> a, std::span<const PathFrame> b);

/// Whether the source offers the two paths as choices: from where they part, each is under a
/// condition that the other is not. Ranks that take one each may be doing what the author meant.
/// With a `trail` the benefit of the doubt is wider: loops count as conditions, and so do those
/// further in than the parting, unless it shows that they have always gone one way.
bool areAlternatives(std::span<const PathFrame> a, std::span<const PathFrame> b,
                     const Trail *trail = nullptr);

} // namespace mpilint::paths
