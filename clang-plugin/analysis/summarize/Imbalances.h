// Turns the branches whose arms differ into sinks, with what the idioms make them assume.
#pragma once

#include "clang-plugin/analysis/execute/Execution.h"

namespace mpilint::execution {

/// Empty for a function that makes no collective.
std::optional<Balance> balanceOf(Execution &run);
void addImbalances(Execution &run, Balance &balance);

} // namespace mpilint::execution
