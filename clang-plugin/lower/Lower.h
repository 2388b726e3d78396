// The entry point of lowering: from Clang's AST to the IR.
#pragma once

#include "clang-plugin/analysis/Ir.h"

namespace clang {
class ASTContext;
} // namespace clang

namespace mpilint {

/// Lowers the functions that the unit itself defines, and the inline functions and template
/// instances that they reach. The unit must have compiled without errors. Relative paths are taken
/// from the file manager's working directory.
Unit lowerUnit(clang::ASTContext &context);

} // namespace mpilint
