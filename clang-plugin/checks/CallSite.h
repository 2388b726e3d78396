// An MPI call in the AST, with what its function tells of its arguments and its guards.
#pragma once

#include "clang-plugin/findings/Finding.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/AST/ParentMap.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <mpilint/Calls.h>

namespace mpilint {

/// Visits a tree in source order, without the bodies of its lambdas.
void forEachStatement(const clang::Stmt *root, llvm::function_ref<void(const clang::Stmt &)> visit);

/// The variable or field that the expression names, or null.
const clang::ValueDecl *namedBy(const clang::Expr *expr);

/// Whether two expressions are written alike, apart from their outer casts.
bool isSameExpression(const clang::Expr *a, const clang::Expr *b, const clang::ASTContext &context);

class FunctionBody {
public:
  explicit FunctionBody(const clang::FunctionDecl &function);

  const clang::FunctionDecl &function() const { return function_; }
  const clang::Stmt *parentOf(const clang::Stmt *child) const { return parents_.getParent(child); }

  /// Looks through variables that keep their first value, and functions that only return one.
  const clang::Expr *resolve(const clang::Expr *expr) const;
  std::optional<std::int64_t> constant(const clang::Expr *expr) const;
  /// Whether the expression names a variable that this function passes to `MPI_Comm_size`.
  bool isCommunicatorSize(const clang::Expr *expr) const;

  /// Whether some ranks could pass it by: it is under a condition, or after a conditional return.
  bool isConditional(const clang::Stmt &statement) const;
  /// Whether a test of types guards it, so that it may be dead in this build or instantiation.
  bool dependsOnTypes(const clang::Stmt &statement) const;

private:
  const clang::FunctionDecl &function_;
  clang::ParentMap parents_;
  llvm::DenseSet<const clang::ValueDecl *> changed_;
  llvm::DenseSet<const clang::ValueDecl *> sizes_;
  llvm::DenseSet<const clang::Stmt *> afterReturn_;
};

class CallSite {
public:
  const FunctionBody &body;
  const clang::CallExpr &expr;
  const CallInfo &info;

  clang::ASTContext &context() const { return body.function().getASTContext(); }
  /// Null if the call has no such parameter.
  const clang::Expr *argument(Role role) const;
  /// The MPI constant that the argument stands for, such as "MPI_INT", or empty.
  std::string handle(Role role) const;

  Place placeOf(const clang::Stmt &statement) const;
  Finding finding(Check check, const clang::Stmt &where, std::string message,
                  std::string hint) const;
};

} // namespace mpilint
