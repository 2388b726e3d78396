// Calls that the program can make past the runtime, because that was built for another version of
// the program's MPI.
#pragma once

#include "runtime/base/Layers.h"

#include <string>

namespace mpilint::wrappers {

struct UnwrappedCalls {
  /// Looks at the modules that are loaded now.
  static UnwrappedCalls find();

  /// For the user. Empty if there are no such calls.
  std::string note;
  /// Whether one may match a call that the runtime does see, which would then look like a fault.
  bool preventChecking = false;
};

/// Whether the ranks have found any together, in MPI_Init.
inline constinit bool hasNotedUnwrappedCalls = false;

} // namespace mpilint::wrappers
