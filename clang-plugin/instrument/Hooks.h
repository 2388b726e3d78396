// The calls that instrumented code makes to the runtime, if there is one.
#pragma once

#include <cstdint>

namespace llvm {
class Function;
class IRBuilderBase;
class Module;
class Value;
} // namespace llvm

namespace mpilint {

enum class Hook : std::uint8_t {
  Enter,
  EnterSaving, ///< Saves the caller's arguments for it, which keeps a small function small.
  Resume,
  Branch,
  Buffers,
  // From here on they are handed memory.
  EnterOrSleep,
  BranchOrSleep,
  // Those of <mpilint/Guards.h>.
  Guard,
  Join,
  Mark,
  Ask,
  Answer,
  Fetch,
  ColourTest,
  ColourKnown,
};

/// The stack pointer from before the function that is being built was called.
llvm::Value *stackTop(llvm::IRBuilderBase &builder);

bool mayCallHooks(const llvm::Function &function);

/// Until it is defined, a hook tells the optimiser that it touches none of the program's memory.
llvm::Function &declareHook(llvm::Module &module, Hook hook);

/// Gives each hook in use a body, which calls the runtime's function of <mpilint/Frames.h>.
void defineHooks(llvm::Module &module);

} // namespace mpilint
