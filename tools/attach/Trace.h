// Takes the stacks of a running job from outside, and leaves it running.
#pragma once

#include "tools/attach/JobStacks.h"
#include "tools/attach/Ranks.h"

namespace mpilint::attach {

/// A rank that cannot be read becomes a gap. Throws Failure if none can.
JobStacks takeStacks(const RunningJob &job);

} // namespace mpilint::attach
