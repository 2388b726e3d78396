// The one table that turns assumptions into tiers.
#pragma once

#include "clang-plugin/analysis/facts/Assumptions.h"

#include <optional>

namespace mpilint {

/// Whether a finding that needs these is only a `maybe-divergent`. If it holds for a set, it holds
/// for every set that includes it.
bool isDoubtful(Assumptions assumptions);

/// For a way from the rank to a size that the code also treats as local. The two bear each other
/// out, so `Share` takes the place of all that the way assumes about the flow of data. Empty if the
/// way rests on more than that.
std::optional<Assumptions> confirmAsShare(Assumptions way);

} // namespace mpilint
