// Evaluates expressions, and runs the instructions that only store.
#pragma once

#include "clang-plugin/analysis/execute/Execution.h"

namespace mpilint::execution {

ValueId source(Execution &run, Step::Kind kind, PathId comm, Assumptions assumes = {},
               SymbolId symbol = none);
void assign(Execution &run, ExprId place, ValueId value);
void execute(Execution &run, const Instruction &instruction);
Reference deref(Execution &run, ValueId pointer);
Reference locate(Execution &run, ExprId id);
ValueId loadPlace(Execution &run, ExprId id);
ValueId evaluate(Execution &run, ExprId id);
/// What a branch compares with a constant, or else its whole condition.
ValueId subjectOf(const Execution &run, BlockId branch);

} // namespace mpilint::execution
