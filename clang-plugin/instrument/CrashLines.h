// Turns the locations that the passes asked for into a small line table that places a crash.
#pragma once

#include "clang-plugin/instrument/Survey.h"

namespace mpilint {

/// Every pass copies and merges locations, so those that nothing will read go first.
void dropIdleLocations(llvm::Module &module);

/// For a module that is compiled without `-g`. Lines get what is left of the size budget after the
/// `spentBytes` of the frames; a function has either all the lines that can crash, or none.
void keepOnlyCrashLines(llvm::Module &module, const Survey &survey, std::size_t spentBytes);

} // namespace mpilint
