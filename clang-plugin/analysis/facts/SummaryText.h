// A summary as text, for tests and for those who ask why a function counts as collective.
#pragma once

#include "clang-plugin/analysis/facts/Summary.h"

namespace mpilint {

/// One line for each effect, lane and input, in an order that does not depend on the rest of the
/// program.
std::string summaryText(const Program &program, const Paths &paths, FunctionId function,
                        const Summary &summary);

} // namespace mpilint
