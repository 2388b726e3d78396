// The pass after optimisation: makes functions keep the frame array. Coming last, it changes no
// decision of the inliner or the vectoriser, and one frame serves all that was inlined into it.
#pragma once

#include "clang-plugin/instrument/Survey.h"

namespace mpilint {

struct FrameOptions {
  bool optimisedAtLink = false;
  bool isCxx = false;
};

/// Returns about how many bytes the frames and their table add.
std::size_t addFrames(llvm::Module &module, const Survey &survey, FrameOptions options);

} // namespace mpilint
