// Collects a unit's guard table, and the hooks that run only while a flag in memory is set.
#pragma once

#include "clang-plugin/instrument/Hooks.h"
#include "clang-plugin/instrument/SourceFacts.h"

#include <llvm/IR/IRBuilder.h>
#include <mpilint/GuardTable.h>

namespace mpilint {

class GuardWriter {
public:
  GuardWriter(llvm::Module &module, const SourceFacts &facts);

  std::uint32_t textIndex(llvm::StringRef text);
  /// The same in every unit that compiles the function alike, and never 0 or 1.
  std::uint32_t nextId(const llvm::Function &function, const llvm::DILocation &place);
  /// All defaults for a call through a pointer.
  SourceFacts::Callee factsOfCallee(const llvm::CallBase &call) const;
  llvm::Constant *askers();

  /// Calls the hook if `condition` holds, or always if it is null. No block is split before
  /// `splitBlocks`.
  void callHook(llvm::IRBuilderBase &builder, llvm::Value *condition, Hook hook,
                llvm::ArrayRef<llvm::Value *> arguments);
  /// Whether a variable that other threads may write is not 0.
  static llvm::Value *isSet(llvm::IRBuilderBase &builder, llvm::Type *type, llvm::Value *flag);
  void splitBlocks();

  llvm::Module &module;
  const SourceFacts &facts;
  GuardTable table;

private:
  llvm::StringMap<std::uint32_t> texts_;
  llvm::DenseMap<std::pair<const llvm::Function *, unsigned>, unsigned> idsOnLine_;
  std::vector<std::pair<llvm::Value *, llvm::CallInst *>> conditional_;
};

/// Absolute, unless the build mapped its prefix.
std::string pathOf(const llvm::DIScope &scope);

SourceFacts::Spot lineOf(const llvm::DILocation &place);

} // namespace mpilint
