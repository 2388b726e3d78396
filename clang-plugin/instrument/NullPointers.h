// Keeps the optimiser from deleting the path of a rank that reads through a null pointer.
#pragma once

#include "clang-plugin/instrument/Survey.h"

namespace mpilint {

/// Such a rank would compute nonsense instead of crashing on a line that we can name. Only units
/// that make collective calls are changed, and not their templates: kernels vectorise less so.
void keepNullDereferences(llvm::Module &module, const Survey &survey);

} // namespace mpilint
