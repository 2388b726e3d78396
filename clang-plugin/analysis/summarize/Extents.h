// Finds the sizes that a function treats as each rank's own: it sums them over the ranks, or sums
// something up over them and reduces that.
#pragma once

#include "clang-plugin/analysis/execute/Execution.h"

namespace mpilint::execution {

void collectExtents(Execution &run);

} // namespace mpilint::execution
