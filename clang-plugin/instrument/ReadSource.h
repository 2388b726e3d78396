// Reads the facts that the guard pass needs from the AST.
#pragma once

#include "clang-plugin/instrument/SourceFacts.h"
#include "clang-plugin/ir/Program.h"
#include "clang-plugin/project/Project.h"

namespace clang {
class ASTContext;
} // namespace clang

namespace mpilint {

/// `program` is the same unit, with its error exits marked.
SourceFacts readSource(clang::ASTContext &context, const Program &program, const Project &project);

} // namespace mpilint
