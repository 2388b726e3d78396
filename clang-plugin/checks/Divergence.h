// divergent-collective, divergent-argument and maybe-divergent.
#pragma once

#include "clang-plugin/analysis/solve/Solver.h"

namespace mpilint {

/// Adds one finding for each call. What the policy doubts becomes a `maybe-divergent`.
void checkDivergence(const Solver &solver, CheckSet checks, std::vector<Finding> &findings);

} // namespace mpilint
