// Looks again at a test of the rank that is reached in only one mode, as in
// `if (file->parallel || rank == 0) write(file)`. In that mode the callee may make no collective.
#pragma once

#include "clang-plugin/analysis/execute/Execution.h"

namespace mpilint::execution {

/// Adds `OtherMode` to each such sink whose arms then agree.
void applyModes(Execution &run, const Task &task);

} // namespace mpilint::execution
