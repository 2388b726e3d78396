// Adds the passes that give a translation unit its frame arrays and site table.
#pragma once

#include "clang-plugin/instrument/SourceFacts.h"

#include <llvm/ADT/StringSet.h>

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

/// What the checks have learnt of the unit.
struct UnitKnowledge {
  BranchPlaces rankDependent;
  /// The qualified names of the functions that a model or an annotation calls collective.
  llvm::StringSet<> modelledCollectives;
  /// Set from the start in a build that predicts, which gets the guard pass too.
  std::optional<SourceFacts> source;
};

/// To be called before code generation is set up: from the plugin's `ParseArgs` or
/// `CreateASTConsumer`. The passes read `known` after the AST consumer has filled it.
/// Does nothing if the compilation makes no host code.
void instrument(clang::CompilerInstance &compiler, std::shared_ptr<const UnitKnowledge> known);

} // namespace mpilint
