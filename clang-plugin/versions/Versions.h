// All that differs among Clang 17 to 22. These are templates so that this header needs none of
// Clang's.
#pragma once

#include <llvm/Config/llvm-config.h>

#include <functional>

#if LLVM_VERSION_MAJOR < 18
#include <dlfcn.h>
#include <llvm/Passes/PassPlugin.h>
#endif

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace mpilint::versions {

using AddPasses = std::function<void(llvm::PassBuilder &)>;

#if LLVM_VERSION_MAJOR >= 18

bool isPureVirtual(const auto &function) { return function.isPureVirtual(); }
bool hasExplicitThis(const auto &method) { return method.isExplicitObjectMemberFunction(); }
bool makesWholeObject(const auto &construction) {
  return construction.getConstructionKind() ==
         decltype(construction.getConstructionKind())::Complete;
}
/// Of a key of `SourceManager::fileinfo_begin()`.
auto fileName(const auto &file) { return file.getName(); }
auto pointAfter(auto &instruction) { return *instruction.getInsertionPointAfterDef(); }
auto firstAfterPhis(auto &block) { return block.getFirstNonPHIIt(); }
void addPasses(auto &codeGen, AddPasses add) {
  codeGen.PassBuilderCallbacks.push_back(std::move(add));
}

#else

bool isPureVirtual(const auto &function) { return function.isPure(); }
bool hasExplicitThis(const auto &) { return false; }
bool makesWholeObject(const auto &construction) {
  return construction.getConstructionKind() == construction.CK_Complete;
}
auto fileName(const auto &file) { return file->getName(); }
auto pointAfter(auto &instruction) { return instruction.getInsertionPointAfterDef(); }
auto firstAfterPhis(auto &block) { return block.getFirstNonPHI()->getIterator(); }

/// Only a pass plugin can add passes, so this library has Clang load it once more, as one.
inline AddPasses pendingPasses;
void addPasses(auto &codeGen, AddPasses add) {
  pendingPasses = std::move(add);
  Dl_info self{};
  dladdr(&pendingPasses, &self);
  codeGen.PassPlugins.emplace_back(self.dli_fname);
}

#endif

} // namespace mpilint::versions

#if LLVM_VERSION_MAJOR < 18
// LLVM declares it weak, so every file may define it.
extern "C" [[gnu::visibility("default")]] llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "mpilint", "", [](llvm::PassBuilder &builder) {
            if (mpilint::versions::pendingPasses)
              mpilint::versions::pendingPasses(builder);
          }};
}
#endif
