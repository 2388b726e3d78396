// How sure the analysis is. Each step from a source to a collective has a weight of at most 1, and
// their product decides which check reports the finding, if any.
#pragma once

#include <algorithm>
#include <cmath>

namespace mpilint::confidence {

/// From here on a finding is on by default.
inline constexpr float certain = 0.3F;
/// From here on it is a `maybe-divergent`.
inline constexpr float possible = 0.03F;
/// Below this nothing is followed.
inline constexpr float negligible = 0.02F;
/// The weight of a step that alone makes a finding a `maybe-divergent`.
inline constexpr float doubtful = 0.15F;

/// A value that a branch picks, as against one that is computed.
inline constexpr float chosenByBranch = 0.9F;
/// What a branch does to memory, at each call or field through which it is seen. A condition that
/// is local and harmless, such as a lazy allocation, marks far more than it truly changes.
/// In a large program some such branch touches nearly everything, so it counts for less there.
inline float distantBranch(std::size_t functionCount) {
  return std::clamp(1.1F - 0.2F * std::log10(static_cast<float>(functionCount + 1)), 0.5F, 0.8F);
}
/// The same merged field where callers do show the object. In a small program they show all that
/// happens to it; in a large one, most of that has been cut from the summaries.
inline float contextLost(float distantBranch) { return 1.35F - 1.5F * distantBranch; }
/// Any other dependence, at each call through which it is seen.
inline constexpr float acrossCall = 0.96F;
/// A collective that a function makes on only some of its paths.
inline constexpr float conditionalCall = 0.9F;
/// How many times more those conditions count under a branch that does not test the rank. In a
/// large program nearly everything is collective on some path.
inline float conditionsHeld(float distantBranch) { return 14 * (0.8F - distantBranch); }
/// Data from another rank, which may have sent the same to all.
inline constexpr float received = 0.6F;
/// A field read where the object is not known, so that all objects of its class stand in for it.
inline constexpr float mergedField = 0.8F;

} // namespace mpilint::confidence
