// Applies a callee's summary at a call, mapping its paths to the caller's.
#pragma once

#include "clang-plugin/analysis/execute/Execution.h"

namespace mpilint::execution {

Reference mapPlace(Execution &run, PathId path, CallFrame &frame);
ValueId mapValue(Execution &run, PathId path, CallFrame &frame);
void addOccurrence(Execution &run, Collectives collectives, const Instruction &call);
void noteConcurrent(Execution &run, const Collectives &collectives, bool startsThread);
Collectives mapCollectives(Execution &run, const Collectives &theirs, CallFrame &frame);
void applySummary(Execution &run, const Summary &summary, CallFrame &frame);

} // namespace mpilint::execution
