// Cuts a stack to the frames that tell most.
#pragma once

#include "tools/diagnosis/Report.h"

namespace mpilint::diagnosis {

/// One frame and its repeats; or, if it is null, frames that are left out.
struct FrameRun {
  const StackFrame *frame = nullptr;
  std::size_t count = 0;
};

/// Innermost first. The user's frames go before a library's, and among them those near the call,
/// near the fork from `other`, and near `main`. With `most` of SIZE_MAX nothing is left out.
std::vector<FrameRun> shortenStack(const Stack &stack, const Stack &other, std::size_t most);

} // namespace mpilint::diagnosis
