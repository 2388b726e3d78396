// The pass of `--predict`, before optimisation: has each guard tell the runtime its operands.
#pragma once

#include "clang-plugin/instrument/SourceFacts.h"

namespace llvm {
class Module;
} // namespace llvm

namespace mpilint {

void addGuards(llvm::Module &module, const SourceFacts &facts);

} // namespace mpilint
