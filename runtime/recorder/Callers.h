// The return addresses that lead to an MPI call, for code that keeps no frames in the array.
#pragma once

#include "runtime/record/Layout.h"
#include "runtime/recorder/Capture.h"

#include <span>
#include <vector>

namespace mpilint::recorder {

/// Fills `out`, innermost first, and gives the count. It takes microseconds.
std::size_t unwindCallers(Caller caller, bool endsAtInterpreter,
                          std::span<std::uint64_t, stackCapacity> out);

/// The frames among those that the frame array lacks, because their functions were asleep.
std::vector<FrameSlot> findSleepingCallers(Caller caller, bool endsAtInterpreter);

struct CallersHash {
  std::uint64_t value = 0;
  bool hasSleepers = false;
};

/// A hash of those addresses and frames. It takes a load for each frame of a stack that the thread
/// has had before. `arrayHash` is of the frame array, which tells the functions that were awake.
CallersHash hashCallers(Caller caller, bool endsAtInterpreter, std::uint64_t arrayHash);

} // namespace mpilint::recorder
