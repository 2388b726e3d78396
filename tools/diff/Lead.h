// Chooses the difference that a report leads with.
//
// Nearly every program reduces timings: short values that differ widely from their first call on,
// and change nothing else. A real difference shows at a place that had been equal, in the last
// digits, in arrays, or in the calls made.
#pragma once

#include "tools/diff/Origin.h"
#include "tools/diff/Survey.h"

namespace mpilint::diff {

struct Lead {
  Origin origin;
  /// Places that differ before it, and that later calls show not to have spread. Earliest first.
  std::vector<DifferingPlace> passedOver{};
  /// Set if the origin looks like a timing, but may have caused this later difference.
  std::optional<Origin> lasting{};
  /// Set if no difference lasts: the places that differ after the origin.
  std::optional<std::vector<DifferingPlace>> others{};
};

/// Some rank must have a difference.
Lead findLead(const Runs &runs, const std::vector<RankComparison> &ranks);

} // namespace mpilint::diff
