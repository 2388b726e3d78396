// Finds the collectives that a project has built from point-to-point calls.
#pragma once

#include "clang-plugin/analysis/program/CallGraph.h"

namespace mpilint {

/// The functions that are named after a collective, and that reach both a send and a receive but
/// none of MPI's own collectives.
llvm::DenseMap<FunctionId, Family>
findHandMadeCollectives(const Program &program, const Models &models, const CallGraph &calls);

} // namespace mpilint
