// Calls of functions without a body: modelled ones, the standard library's, and unknown ones.
#pragma once

#include "clang-plugin/analysis/execute/Execution.h"

namespace mpilint::execution {

void setResult(Execution &run, const Instruction &call, ValueId value);
ValueId digestOf(Execution &run, ValueId argument);
void executeComputation(Execution &run, SymbolId callee, const FunctionModel &model,
                        CallFrame &frame);
void executeUnknown(Execution &run, SymbolId callee, CallFrame &frame);
void noteHandMade(Execution &run, Family family, CallFrame &frame);
bool executeModel(Execution &run, const FunctionModel &model, SymbolId callee, CallFrame &frame);

} // namespace mpilint::execution
