// Merges states where paths meet. A value that differs by path depends on the branches that chose
// the path, and one that a loop changes depends, after the loop, on what ended it.
#pragma once

#include "clang-plugin/analysis/execute/Execution.h"

namespace mpilint::execution {

void send(Execution &run, BlockId to, State state);
void mergeArrivals(Execution &run);
void enterLoop(Execution &run);
void connectGates(Execution &run);

} // namespace mpilint::execution
