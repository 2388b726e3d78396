// Words the finding for a sink that varies.
#pragma once

#include "clang-plugin/checks/Evidence.h"

namespace mpilint {

/// With the notes down to the collective and on the branch, but not those on the cause.
Finding describeDivergence(const Solver &solver, const Evidence &evidence, const Sink &sink,
                           bool isCertain);

} // namespace mpilint
