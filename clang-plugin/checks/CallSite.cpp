// Finds a function's MPI calls, and reads their arguments and guards.
#include "clang-plugin/checks/CallSite.h"

#include "clang-plugin/checks/SourceChecks.h"
#include "clang-plugin/lower/Symbols.h"

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtOpenMP.h>

namespace mpilint {

using namespace clang;

namespace {

const CallInfo *mpiCallOf(const Stmt &statement) {
  const auto *call = dyn_cast<CallExpr>(&statement);
  const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
  if (!callee || !callee->getIdentifier())
    return nullptr;
  const std::optional<Call> found = findCall(callee->getName());
  if (!found || callInfo(*found).parameterCount != call->getNumArgs())
    return nullptr;
  return &callInfo(*found);
}

/// The condition on which `parent` runs `child`, or null.
const clang::Expr *guardOf(const Stmt *parent, const Stmt *child) {
  const clang::Expr *guard = nullptr;
  if (const auto *branch = dyn_cast<IfStmt>(parent))
    guard = branch->getCond();
  else if (const auto *choice = dyn_cast<SwitchStmt>(parent))
    guard = choice->getCond();
  else if (const auto *choice = dyn_cast<ConditionalOperator>(parent))
    guard = choice->getCond();
  return guard == child ? nullptr : guard;
}

const clang::Expr *onlyResultOf(const CallExpr &call) {
  const FunctionDecl *callee = call.getDirectCallee();
  const auto *method = dyn_cast_or_null<CXXMethodDecl>(callee);
  const auto *body = callee ? dyn_cast_or_null<CompoundStmt>(callee->getBody()) : nullptr;
  if (!body || body->size() != 1 || (method && method->isVirtual()))
    return nullptr;
  const auto *result = dyn_cast<ReturnStmt>(body->body_front());
  return result ? result->getRetValue() : nullptr;
}

} // namespace

void forEachStatement(const Stmt *root, llvm::function_ref<void(const Stmt &)> visit) {
  llvm::SmallVector<const Stmt *, 64> pending{root};
  while (!pending.empty()) {
    const Stmt *next = pending.pop_back_val();
    if (!next || isa<LambdaExpr>(next))
      continue;
    visit(*next);
    const std::size_t first = pending.size();
    if (const auto *captured = dyn_cast<CapturedStmt>(next))
      pending.push_back(captured->getCapturedStmt());
    llvm::append_range(pending, next->children());
    std::reverse(pending.begin() + first, pending.end());
  }
}

const ValueDecl *namedBy(const clang::Expr *expr) {
  expr = expr->IgnoreParenCasts();
  if (const auto *member = dyn_cast<MemberExpr>(expr))
    return member->getMemberDecl();
  const auto *reference = dyn_cast<DeclRefExpr>(expr);
  return reference ? reference->getDecl() : nullptr;
}

bool isSameExpression(const clang::Expr *a, const clang::Expr *b, const ASTContext &context) {
  llvm::FoldingSetNodeID first;
  llvm::FoldingSetNodeID second;
  a->IgnoreParenCasts()->Profile(first, context, true);
  b->IgnoreParenCasts()->Profile(second, context, true);
  return first == second;
}

FunctionBody::FunctionBody(const FunctionDecl &function)
    : function_(function), parents_(function.getBody()) {
  bool returned = false;
  forEachStatement(function.getBody(), [&](const Stmt &statement) {
    returned |= isa<ReturnStmt, GotoStmt, ContinueStmt>(statement);
    if (returned && isa<CallExpr>(statement))
      afterReturn_.insert(&statement);
    for (const Stmt *child : statement.children())
      if (const auto *lambda = dyn_cast_or_null<LambdaExpr>(child))
        for (const LambdaCapture &capture : lambda->captures())
          if (capture.capturesVariable())
            changed_.insert(capture.getCapturedVar());
    if (const auto *use = dyn_cast<DeclRefExpr>(&statement)) {
      const auto *cast = dyn_cast_or_null<CastExpr>(parents_.getParentIgnoreParens(use));
      if (!cast || cast->getCastKind() != CK_LValueToRValue)
        changed_.insert(use->getDecl());
    }
    if (const CallInfo *info = mpiCallOf(statement); info && info->base == Call::Comm_size) {
      const CallSite call{*this, cast<CallExpr>(statement), *info};
      if (const auto *address = dyn_cast<UnaryOperator>(call.argument(Role::Size)->IgnoreCasts()))
        sizes_.insert(namedBy(address->getSubExpr()));
    }
  });
}

const clang::Expr *FunctionBody::resolve(const clang::Expr *expr) const {
  // The bound stops a variable or function that is defined by itself.
  for (int steps = 0; steps < 8; ++steps) {
    const clang::Expr *next = nullptr;
    if (const auto *call = dyn_cast<CallExpr>(expr->IgnoreParenCasts())) {
      next = onlyResultOf(*call);
    } else if (const auto *variable = dyn_cast_or_null<VarDecl>(namedBy(expr))) {
      const QualType type = variable->getType();
      const bool isOwn = variable->isLocalVarDecl() && variable->getDeclContext() == &function_;
      if (type->isScalarType() && !isa<ParmVarDecl>(variable) &&
          (type.isConstQualified() || (isOwn && !changed_.contains(variable))))
        next = variable->getAnyInitializer();
    }
    if (!next || next->isInstantiationDependent())
      break;
    expr = next;
  }
  return expr;
}

std::optional<std::int64_t> FunctionBody::constant(const clang::Expr *expr) const {
  clang::Expr::EvalResult result;
  if (!expr || !resolve(expr)->EvaluateAsInt(result, function_.getASTContext()))
    return std::nullopt;
  return result.Val.getInt().tryExtValue();
}

bool FunctionBody::isCommunicatorSize(const clang::Expr *expr) const {
  const ValueDecl *named = namedBy(expr);
  return named && sizes_.contains(named);
}

bool FunctionBody::isConditional(const Stmt &statement) const {
  for (const Stmt *child = &statement; parentOf(child); child = parentOf(child))
    if (guardOf(parentOf(child), child))
      return true;
  return afterReturn_.contains(&statement);
}

bool FunctionBody::dependsOnTypes(const Stmt &statement) const {
  bool depends = false;
  for (const Stmt *child = &statement; parentOf(child); child = parentOf(child)) {
    const Stmt *parent = parentOf(child);
    const clang::Expr *guard = guardOf(parent, child);
    if (!guard)
      continue;
    if (const auto value = constant(guard); value && isa<IfStmt>(parent))
      depends |= (*value != 0) != (child == cast<IfStmt>(parent)->getThen());
    else if (value || function_.isTemplateInstantiation())
      depends = true;
    else
      forEachStatement(resolve(guard), [&](const Stmt &part) {
        depends |= isa<UnaryExprOrTypeTraitExpr, CXXTypeidExpr>(part);
      });
  }
  return depends;
}

const clang::Expr *CallSite::argument(Role role) const {
  const auto index = info.find(role);
  return index ? expr.getArg(*index) : nullptr;
}

std::string CallSite::handle(Role role) const {
  const clang::Expr *given = argument(role);
  return given ? std::string(handleName(*body.resolve(given), context())) : "";
}

Place CallSite::placeOf(const Stmt &statement) const {
  return mpilint::placeOf(context().getSourceManager(), statement.getBeginLoc());
}

Finding CallSite::finding(Check check, const Stmt &where, std::string message,
                          std::string hint) const {
  return {placeOf(where), check, std::move(message), {}, qualifiedName(body.function()),
          std::move(hint)};
}

void checkSource(const FunctionDecl &function, std::vector<Finding> &findings) {
  std::optional<FunctionBody> body;
  forEachStatement(function.getBody(), [&](const Stmt &statement) {
    const CallInfo *info = mpiCallOf(statement);
    if (!info)
      return;
    if (!body)
      body.emplace(function);
    const CallSite call{*body, cast<CallExpr>(statement), *info};
    checkArrivalOrderSum(call, findings);
    checkBufferMismatch(call, findings);
  });
}

} // namespace mpilint
