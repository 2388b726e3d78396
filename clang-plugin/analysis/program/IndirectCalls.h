// Finds the targets of virtual calls and of calls through pointers and std::function.
#pragma once

#include "clang-plugin/ir/Program.h"

namespace mpilint {

/// Sets `otherwise` of each indirect call to the function that stands for it: its one target, or a
/// new function that branches to each of several. The analysis then needs no case for them.
/// A target that is marked `serial` says nothing of parallel objects, and is left out beside
/// others.
void resolveIndirectCalls(Program &program, const std::vector<bool> &serial);

/// The function that a call reaches, once they are resolved, or `none`.
FunctionId calleeOf(const Program &program, const Function &caller, const Instruction &call);

/// The overrider that an object of class `type` has, among the targets of `dispatcher`; or `none`.
SymbolId overriderFor(const Program &program, const Function &dispatcher, SymbolId type);

} // namespace mpilint
