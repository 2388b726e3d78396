// Lets frames and branch counts sleep: puts a test of a `SleepState` in front of their hooks.
#pragma once

#include <llvm/ADT/ArrayRef.h>

namespace llvm {
class CallInst;
class Function;
class Module;
} // namespace llvm

namespace mpilint {

/// `enters` are the calls that push the function's frame. Returns about how many bytes it adds: 0
/// if the runtime could not find that frame on the stack.
std::size_t letFrameSleep(llvm::Function &function, llvm::ArrayRef<llvm::CallInst *> enters,
                          bool optimisedAtLink);

/// Before optimisation, for a call of `Hook::Branch`.
void allowSleep(llvm::CallInst &count);
/// After optimisation, for all those calls. Returns about how many bytes it adds.
std::size_t letCountsSleep(llvm::Module &module);

} // namespace mpilint
