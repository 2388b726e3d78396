// Starts following the communicator, window or file that a call has made.
#pragma once

#include "runtime/agree/Communicator.h"
#include "runtime/intercept/ControlCollectives.h"

namespace mpilint {

/// Call it after the native call succeeded. `parent` is null if it is not followed, or if the call
/// is not collective over it; otherwise the call was its collective `number`.
void followOffspring(const Arguments &arguments, const Communicator *parent, std::uint64_t number);

/// An ID that no other rank will come up with.
CommunicatorId privateId();

} // namespace mpilint
