// Tells which calls of a unit may lead to MPI.
#pragma once

#include <cstdint>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/ADT/StringSet.h>

namespace llvm {
class CallBase;
class Function;
class Module;
} // namespace llvm

namespace mpilint {

enum class Reach : std::uint8_t {
  Nothing,
  Unknown, ///< Leaves the unit, or makes an MPI call that is no collective.
  Likely,  ///< Calls a function of another unit that is named or modelled as a collective.
  Collective,
};

/// Whether it is named as a project's wrapper of `malloc`, `printf` or the like. In some libraries
/// half of all calls are such, and none leads to a collective.
bool wrapsLibrary(const llvm::Function &function);

/// Whether it belongs to the C or C++ library, or to the compiler's.
bool isLibraryName(const llvm::Function &function);

/// Whether the name is one of the C++ standard library's.
bool isStandardName(llvm::StringRef name);
bool callsMpiDirectly(const llvm::CallBase &call);

/// Makes the declared functions with these qualified names count as likely to be collective.
void markModelledCollectives(llvm::Module &module, const llvm::StringSet<> &names);

/// What a call reaches, for all that is known without its callee's body.
Reach reachWithoutBody(const llvm::CallBase &call);

class ReachMap {
public:
  explicit ReachMap(const llvm::Module &module);

  [[nodiscard]] Reach of(const llvm::Function &function) const;
  [[nodiscard]] Reach of(const llvm::CallBase &call) const;

private:
  llvm::DenseMap<const llvm::Function *, Reach> reach_;
};

/// The callee, seen through aliases; null for an indirect call.
llvm::Function *calleeOf(const llvm::CallBase &call);

} // namespace mpilint
