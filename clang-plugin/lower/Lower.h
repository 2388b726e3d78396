// The entry point of lowering: from Clang's AST to the IR.
#pragma once

#include "clang-plugin/ir/Ir.h"

namespace clang {
class ASTContext;
class FunctionDecl;
} // namespace clang

namespace mpilint {

/// Sees each function that is lowered, while its AST is at hand.
using SourceCheck = void (*)(const clang::FunctionDecl &, std::vector<Finding> &);

/// Lowers the functions that the unit itself defines, and the inline functions and template
/// instances that they reach. The unit must have compiled without errors. Relative paths are taken
/// from the file manager's working directory.
Unit lowerUnit(clang::ASTContext &context, SourceCheck checkSource);

} // namespace mpilint
