// Follows the statuses that a function returns, and those that its calls do.
#pragma once

#include "clang-plugin/analysis/execute/Execution.h"

namespace mpilint::execution {

bool returnsStatus(const Execution &run, BlockId arm, BlockId branch, bool *reports = nullptr);
void recordStatusUses(Execution &run);

} // namespace mpilint::execution
