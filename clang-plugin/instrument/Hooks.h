// The calls that instrumented code makes to the runtime, if there is one.
#pragma once

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace mpilint {

enum class Hook { Enter, Resume, Branch, Buffers };

/// Until it is defined, a hook tells the optimiser that it touches none of the program's memory.
llvm::Function &declareHook(llvm::Module &module, Hook hook);

/// Gives each hook in use a body, which calls the runtime's function of <mpilint/Frames.h>.
void defineHooks(llvm::Module &module);

} // namespace mpilint
