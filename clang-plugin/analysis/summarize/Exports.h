// Turns what a function leaves behind into its summary.
#pragma once

#include "clang-plugin/analysis/execute/Execution.h"

namespace mpilint::execution {

bool isVisible(const Execution &run, PathId path);
void exportCollectives(Execution &run, Balance &balance);
void exportEffects(Execution &run);

} // namespace mpilint::execution
