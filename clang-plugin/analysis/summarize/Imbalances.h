// Turns the branches whose arms differ into sinks, with what the idioms make them assume.
#pragma once

#include "clang-plugin/analysis/execute/Execution.h"

namespace mpilint::execution {

/// Leaves the calls with so few communicators that each can be compared by itself.
void mergeSurplusLanes(Execution &run);
void addImbalances(Execution &run, Balance &balance);

} // namespace mpilint::execution
