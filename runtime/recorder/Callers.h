// The return addresses that lead to an MPI call, for code that was built without the plugin.
#pragma once

#include "runtime/record/Layout.h"
#include "runtime/recorder/Capture.h"

#include <span>

namespace mpilint::recorder {

/// Fills `out`, innermost first, and gives the count. It takes microseconds.
std::size_t unwindCallers(Caller caller, bool endsAtInterpreter,
                          std::span<std::uint64_t, stackCapacity> out);

/// A hash of the same addresses. It takes a load for each frame of a stack that the thread has had
/// before.
std::uint64_t hashCallers(Caller caller, bool endsAtInterpreter);

} // namespace mpilint::recorder
