// Adds the passes that give a translation unit its frame arrays and site table.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace clang {
class CompilerInstance;
} // namespace clang

namespace mpilint {

/// The presumed place of a condition, after macro expansion. Only the file's last name is compared.
struct BranchPlace {
  std::string file;
  unsigned line = 0;
};
using BranchPlaces = std::vector<BranchPlace>;

/// To be called before code generation is set up: from the plugin's `ParseArgs` or
/// `CreateASTConsumer`. The passes read `rankDependent` after the AST consumer has filled it.
/// Does nothing if the compilation makes no host code.
void instrument(clang::CompilerInstance &compiler,
                std::shared_ptr<const BranchPlaces> rankDependent);

} // namespace mpilint
