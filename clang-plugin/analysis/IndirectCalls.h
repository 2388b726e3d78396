// Finds the targets of virtual calls and of calls through pointers and std::function.
#pragma once

#include "clang-plugin/ir/Program.h"

namespace mpilint {

/// Sets `otherwise` of each indirect call to the function that stands for it: its one target, or a
/// new function that branches to each of several. The analysis then needs no case for them.
void resolveIndirectCalls(Program &program);

/// The function that a call reaches, once they are resolved, or `none`.
FunctionId calleeOf(const Program &program, const Function &caller, const Instruction &call);

/// The overrider that an object of class `type` has, among the targets of `dispatcher`; or `none`.
SymbolId overriderFor(const Program &program, const Function &dispatcher, SymbolId type);

/// The function that a call names, or `none` for a call through a pointer.
inline SymbolId namedCallee(const Function &caller, const Instruction &call) {
  const Expr &callee = caller.exprs[call.value];
  return callee.kind == Expr::Kind::Function ? callee.a : none;
}

} // namespace mpilint
