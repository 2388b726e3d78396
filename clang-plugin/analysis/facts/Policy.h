// The one table that turns assumptions into tiers.
#pragma once

#include "clang-plugin/analysis/facts/Assumptions.h"

namespace mpilint {

/// Whether a finding that needs these is only a `maybe-divergent`. If it holds for a set, it holds
/// for every set that includes it.
bool isDoubtful(Assumptions assumptions);

} // namespace mpilint
