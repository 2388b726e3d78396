// How a branch bears on a collective that it does not guard: through an argument, or through a flag
// that another branch reads. Both are read from the IR before optimisation.
#pragma once

#include "clang-plugin/instrument/Flow.h"

#include <cstdint>

namespace llvm {
class CallBase;
} // namespace llvm

namespace mpilint {

/// The branches that choose among the values of the calls' integer arguments.
llvm::DenseSet<const llvm::Instruction *>
findArgumentChoices(llvm::ArrayRef<llvm::CallBase *> calls, const Flow &flow);

/// A hash of a field or a global, equal in all units. 0 is none.
using FlagTag = std::uint16_t;

/// The flag that the condition tests, directly or through getters and local variables.
FlagTag flagReadBy(const llvm::Value &condition);

/// The flag that the block sets to true, itself or by calling a setter.
FlagTag flagSetIn(const llvm::BasicBlock &block);

} // namespace mpilint
