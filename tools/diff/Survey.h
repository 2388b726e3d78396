// Counts, for each call path of one rank, how its data compares over the whole of two runs.
#pragma once

#include "tools/diff/Alignment.h"

#include <map>

namespace mpilint::diff {

struct DifferingPlace {
  int rank = 0;
  EventPair first;
  std::uint64_t times = 0;
  bool wasEqual = false;       ///< Before `first`. Data that is all zero does not count.
  bool sentEqualAfter = false; ///< The rank later sent equal data at least as long as `first`.
  bool sendsArrays = false;    ///< Data that is too long to be shown went out here, and differed.
};

using DifferingPlaces = std::map<PathId, DifferingPlace>;

/// Of the events before the index `end`. It stops sooner where the two runs' calls differ.
DifferingPlaces surveyRank(const Runs &runs, int rank, std::uint64_t end = UINT64_MAX);

} // namespace mpilint::diff
