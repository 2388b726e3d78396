// Gives declarations, files and MPI's named constants an identity that holds across units.
#pragma once

#include "clang-plugin/ir/Ir.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/AST/Mangle.h>
#include <llvm/ADT/DenseMap.h>

#include <memory>

namespace mpilint {

/// Without template arguments or inline and anonymous namespaces.
std::string qualifiedName(const clang::NamedDecl &decl);

/// Whether it belongs to the C++ standard library.
bool isInStd(const clang::Decl &decl);

/// Where the user sees it: at the use of a macro, unless it is one of the macro's arguments.
Place placeOf(const clang::SourceManager &sources, clang::SourceLocation location);

/// "MPI_INT", "MPI_COMM_WORLD" and so on if the expression is such a constant, else empty.
llvm::StringRef handleName(const clang::Expr &expr, const clang::ASTContext &context);

class Symbols {
public:
  Symbols(clang::ASTContext &context, Unit &unit);

  /// Also queues its body, if it has one that we lower.
  SymbolId function(const clang::FunctionDecl &decl);
  SymbolId global(const clang::VarDecl &decl);
  SymbolId field(const clang::ValueDecl &decl);
  /// See `dynamicTypeField`.
  SymbolId dynamicType(const clang::CXXRecordDecl &record);
  /// A symbol that no declaration stands behind. `scope` tells equal names apart.
  SymbolId invented(Symbol::Kind kind, llvm::StringRef name, std::uint64_t scope = 0);
  /// A function whose result has the variable's annotations, or `none` if it has none of ours.
  SymbolId annotatedReader(const clang::VarDecl &decl);

  Location locate(clang::SourceLocation location);
  std::uint64_t keyOf(SymbolId symbol) const { return unit_.symbols[symbol].key; }

  /// A definition that was queued and not yet returned, or null.
  const clang::FunctionDecl *nextBody();

private:
  SymbolId add(Symbol symbol);
  std::uint64_t classKey(const clang::CXXRecordDecl &record);
  std::uint64_t linkageKey(const clang::NamedDecl &decl, const std::string &name);
  SymbolId homeOf(const clang::VarDecl &decl);
  bool isStandard(const clang::FunctionDecl &decl) const;

  clang::ASTContext &context_;
  Unit &unit_;
  std::unique_ptr<clang::MangleContext> mangler_;
  llvm::DenseMap<const clang::Decl *, SymbolId> byDecl_;
  llvm::DenseMap<clang::FileID, SymbolId> byFile_;
  llvm::DenseMap<std::uint64_t, SymbolId> byKey_;
  std::vector<const clang::FunctionDecl *> bodies_;
};

} // namespace mpilint
