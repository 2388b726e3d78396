// Starts following the communicator, window or file that a call has made.
#pragma once

#include "runtime/agreement/Communicator.h"
#include "runtime/wrappers/Intercepted.h"

namespace mpilint::wrappers {

/// Call it after the native call succeeded. `parent` is null if it is not followed, or if the call
/// is not collective over it; otherwise the call was its collective `number`.
void followNewHandle(const Arguments &arguments, const Communicator *parent, std::uint64_t number);

} // namespace mpilint::wrappers
