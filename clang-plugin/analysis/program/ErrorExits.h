// Recognises, by its shape alone, the code that hands an error to the caller.
#pragma once

#include "clang-plugin/ir/Program.h"

namespace mpilint {

/// Sets ErrorIfTrue or ErrorIfFalse on the branches of checking macros, FailsIfTrue or FailsIfFalse
/// on the others that give up with a status, and ReportsError on the calls that make such a status.
void markErrorExits(Program &program);

/// The globals, or fields of globals, that a function returns both when it fails and at its end.
std::vector<SymbolId> findStatusVariables(const Program &program);

} // namespace mpilint
