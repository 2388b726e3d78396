// Follows the ranks' first differences back to one that no other explains.
#pragma once

#include "tools/diff/Alignment.h"

namespace mpilint::diff {

/// A call at which the library chose otherwise in the two runs.
struct OtherArrival {
  std::array<Event, 2> sides;
  /// How often the place of the difference has given equal data after another choice at this call.
  std::uint64_t harmlessTimes = 0;
};

struct Origin {
  int rank = 0;
  EventPair difference;
  // The rest is of that rank before the difference. Single events are from the first run.
  std::optional<OtherArrival> arrival{};
  std::optional<Event> previous{};
  std::optional<Event> lastEqualThere{};
  std::optional<Event> input{};                  ///< If the difference is in a collective's output.
  std::array<std::optional<Event>, 2> instead{}; ///< What each run did at that point.
  std::string label{};
};

/// Some rank must have a difference. It throws if a log is cut before what would explain that.
Origin findOrigin(const Runs &runs, const std::vector<RankComparison> &ranks);

} // namespace mpilint::diff
