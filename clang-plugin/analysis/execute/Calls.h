// Finds out what a call reaches, and which of its summaries fits.
#pragma once

#include "clang-plugin/analysis/execute/Execution.h"

namespace mpilint::execution {

/// Returns whether the call returns.
bool executeCall(Execution &run, const Instruction &call);
void steerBy(Execution &run, ValueId value);
void executeShare(Execution &run, const Instruction &share);

} // namespace mpilint::execution
