// divergent-collective, divergent-argument and maybe-divergent.
#pragma once

#include "clang-plugin/analysis/Solver.h"

namespace mpilint {

/// Adds one finding for each cause. What is less than certain becomes a `maybe-divergent`.
void checkDivergence(const Solver &solver, CheckSet checks, std::vector<Finding> &findings);

} // namespace mpilint
