// Recognises a project's own way of handing an error to the caller.
#pragma once

#include "clang-plugin/ir/Program.h"

namespace mpilint {

/// An idiom that stands this often is a convention: its users know that a rank which takes it is
/// lost, and a warning at each use would bury the rest.
inline constexpr unsigned errorConventionSize = 16;

/// Sets ErrorIfTrue or ErrorIfFalse on the branches whose arm follows such a convention. Where
/// failing with a status is as common, sets FailsIfTrue or FailsIfFalse on the others that do so.
void markErrorExits(Program &program);

/// The globals, or fields of globals, that many functions end by returning: the last error.
std::vector<SymbolId> findStatusVariables(const Program &program);

} // namespace mpilint
