// Tells the runtime which tests decide the colour of an MPI_Comm_split.
#pragma once

#include "clang-plugin/instrument/GuardWriter.h"

namespace mpilint {

/// Does nothing for a colour that comes from outside the function.
void tellColours(llvm::Function &function, GuardWriter &writer);

} // namespace mpilint
