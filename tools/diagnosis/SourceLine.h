// Reads the line of source that a frame names.
#pragma once

#include "tools/diagnosis/Report.h"

namespace mpilint::diagnosis {

/// Without the space around it. Empty if the file is gone or has changed.
std::string sourceLine(const StackFrame &place);

} // namespace mpilint::diagnosis
