// Collects a function's facts: what its sinks, its stores to fields and its callees' inputs depend
// on.
#pragma once

#include "clang-plugin/analysis/execute/Execution.h"

namespace mpilint::execution {

Origins originsOf(Execution &run, const Demand &demand, bool isInDoubt = false);
void collectDemands(Execution &run, const Balance *balance);

} // namespace mpilint::execution
