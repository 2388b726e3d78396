// collective-in-task.
#pragma once

#include "clang-plugin/analysis/solve/Solver.h"

namespace mpilint {

void checkCollectiveInTask(const Solver &solver, std::vector<Finding> &findings);

} // namespace mpilint
