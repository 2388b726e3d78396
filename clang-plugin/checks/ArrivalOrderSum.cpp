// arrival-order-sum: floating-point accumulation in the order in which messages arrive.
#include "clang-plugin/checks/CallSite.h"
#include "clang-plugin/checks/SourceChecks.h"

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Lex/Lexer.h>
#include <fmt/format.h>

namespace mpilint {

using namespace clang;

namespace {

using Variables = llvm::SmallPtrSet<const ValueDecl *, 8>;

constexpr int maxCallDepth = 3;

/// The wildcard is a plain integer that another MPI uses for MPI_PROC_NULL, so only its macro
/// tells.
bool isAnySource(const clang::Expr &source, const ASTContext &context) {
  const SourceManager &sources = context.getSourceManager();
  for (SourceLocation at = source.IgnoreParenCasts()->getBeginLoc(); at.isMacroID();
       at = sources.getImmediateMacroCallerLoc(at))
    if (Lexer::getImmediateMacroName(at, sources, context.getLangOpts()) == "MPI_ANY_SOURCE")
      return true;
  return false;
}

bool takesWhateverArrives(const CallSite &call) {
  if (call.info.has(Role::Index))
    return true;
  const clang::Expr *source = call.argument(Role::Source);
  return source && !call.info.has(Role::NewRequest) &&
         isAnySource(*call.body.resolve(source), call.context());
}

/// The array and index of a subscript, built in or overloaded; nulls for anything else.
std::pair<const clang::Expr *, const clang::Expr *> splitSubscript(const clang::Expr *expr) {
  expr = expr->IgnoreParenCasts();
  if (const auto *element = dyn_cast<ArraySubscriptExpr>(expr))
    return {element->getBase(), element->getIdx()};
  const auto *call = dyn_cast<CXXOperatorCallExpr>(expr);
  if (call && call->getOperator() == OO_Subscript && call->getNumArgs() == 2)
    return {call->getArg(0), call->getArg(1)};
  return {};
}

/// The variable or field that a place lies in or is reached from.
const ValueDecl *rootOf(const clang::Expr *expr) {
  while (true) {
    expr = expr->IgnoreParenCasts();
    const auto *member = dyn_cast<MemberExpr>(expr);
    if (const clang::Expr *array = splitSubscript(expr).first)
      expr = array;
    else if (const auto *unary = dyn_cast<UnaryOperator>(expr))
      expr = unary->getSubExpr();
    else if (const auto *binary = dyn_cast<BinaryOperator>(expr))
      expr = binary->getLHS();
    else if (const auto *call = dyn_cast<CXXMemberCallExpr>(expr))
      expr = call->getImplicitObjectArgument();
    else if (member && !isa<CXXThisExpr>(member->getBase()->IgnoreParenCasts()))
      expr = member->getBase();
    else
      return namedBy(expr);
  }
}

/// Follows what arrived through one pass of a loop, to a sum that outlives the pass.
class SumFinder {
public:
  explicit SumFinder(const CallSite &call) : context_(call.context()) {
    for (const Role role : {Role::Index, Role::Status, Role::Statuses, Role::RecvBuffer})
      if (const clang::Expr *output = call.argument(role))
        (role == Role::RecvBuffer ? arrived_ : senders_).insert(rootOf(output));
    for (const ValueDecl *sender : senders_)
      arrived_.insert(sender);
    arrived_.erase(nullptr);
    senders_.erase(nullptr);
  }

  const BinaryOperator *find(const Stmt *code, int depth = 0) {
    const BinaryOperator *sum = nullptr;
    forEachStatement(code, [&](const Stmt &statement) {
      if (sum)
        return;
      if (const auto *declaration = dyn_cast<DeclStmt>(&statement))
        visitDeclaration(*declaration);
      else if (const auto *assignment = dyn_cast<BinaryOperator>(&statement))
        sum = visitAssignment(*assignment);
      else if (const auto *call = dyn_cast<CallExpr>(&statement))
        sum = visitCall(*call, depth);
    });
    return sum;
  }

private:
  bool hasArrived(const clang::Expr *expr) const {
    bool found = false;
    forEachStatement(expr, [&](const Stmt &part) {
      if (isa<DeclRefExpr, MemberExpr>(part))
        found |= arrived_.contains(namedBy(cast<clang::Expr>(&part)));
    });
    return found;
  }

  bool isSenderOrItsPlace(const clang::Expr *expr) const {
    if (const clang::Expr *object = addressedBy(expr))
      expr = object;
    if (senders_.contains(rootOf(expr)))
      return true;
    const auto [array, index] = splitSubscript(expr);
    // A table of integers maps the sender to places that other senders may share.
    return array && !expr->getType()->isIntegerType() &&
           (senders_.contains(rootOf(index)) || isSenderOrItsPlace(array));
  }

  static const clang::Expr *addressedBy(const clang::Expr *expr) {
    const auto *address = dyn_cast<UnaryOperator>(expr->IgnoreParenCasts());
    return address && address->getOpcode() == UO_AddrOf ? address->getSubExpr() : nullptr;
  }

  void assign(const ValueDecl *variable, const clang::Expr *value) {
    if (!variable || !value || !hasArrived(value))
      return;
    arrived_.insert(variable);
    const QualType type = variable->getType();
    const bool ownPlace = (type->isPointerType() || type->isReferenceType()) &&
                          !type->getPointeeType()->isIntegerType();
    if (ownPlace ? isSenderOrItsPlace(value) : senders_.contains(rootOf(value)))
      senders_.insert(variable);
  }

  void visitDeclaration(const DeclStmt &statement) {
    for (const Decl *declaration : statement.decls())
      if (const auto *variable = dyn_cast<VarDecl>(declaration)) {
        const QualType type = variable->getType();
        if (variable->hasLocalStorage() && !type->isPointerType() && !type->isReferenceType())
          fresh_.insert(variable);
        assign(variable, variable->getInit());
      }
  }

  const BinaryOperator *visitAssignment(const BinaryOperator &assignment) {
    if (!assignment.isAssignmentOp())
      return nullptr;
    const clang::Expr *target = assignment.getLHS()->IgnoreParens();
    const clang::Expr *value = assignment.getRHS()->IgnoreParenImpCasts();
    const auto *operation = dyn_cast<BinaryOperator>(value);
    const bool accumulates = assignment.isCompoundAssignmentOp() ||
                             (operation && operation->isAdditiveOp() &&
                              (isSameExpression(target, operation->getLHS(), context_) ||
                               isSameExpression(target, operation->getRHS(), context_)));
    if (accumulates && target->getType()->isFloatingType() && hasArrived(value) &&
        !fresh_.contains(rootOf(target)) && !isSenderOrItsPlace(target))
      return &assignment;
    if (!accumulates && isa<DeclRefExpr>(target) && target->getType()->isArithmeticType())
      fresh_.insert(namedBy(target));
    assign(namedBy(target), value);
    return nullptr;
  }

  const BinaryOperator *visitCall(const CallExpr &call, int depth) {
    const FunctionDecl *callee = call.getDirectCallee();
    if (!callee || llvm::none_of(call.arguments(), [&](auto *given) { return hasArrived(given); }))
      return nullptr;
    // A receive from the sender that a probe has found.
    if (const auto mpi = callee->getIdentifier() ? findCall(callee->getName()) : std::nullopt)
      if (const auto buffer = callInfo(*mpi).find(Role::RecvBuffer); buffer < call.getNumArgs())
        if (const ValueDecl *root = buffer ? rootOf(call.getArg(*buffer)) : nullptr)
          arrived_.insert(root);
    if (depth == maxCallDepth || !callee->hasBody(callee) ||
        callee->getASTContext().getSourceManager().isInSystemHeader(callee->getLocation()) ||
        !entered_.insert(callee).second)
      return nullptr;
    const unsigned skipped = isa<CXXOperatorCallExpr>(call) && isa<CXXMethodDecl>(callee);
    for (unsigned i = 0; i < callee->getNumParams() && i + skipped < call.getNumArgs(); ++i) {
      const ParmVarDecl *parameter = callee->getParamDecl(i);
      assign(parameter, call.getArg(i + skipped));
      if (parameter->getType()->isArithmeticType() ||
          fresh_.contains(rootOf(call.getArg(i + skipped))))
        fresh_.insert(parameter);
    }
    return find(callee->getBody(), depth + 1);
  }

  const ASTContext &context_;
  Variables arrived_;
  /// Those that identify the message: an array indexed by one has a place for each.
  Variables senders_;
  /// Those that start anew with each message.
  Variables fresh_;
  Variables entered_;
};

/// The innermost loop that does more than poll.
const Stmt *loopAround(const CallSite &call) {
  bool polls = call.info.has(Role::Flag);
  for (const Stmt *at = &call.expr; at; at = call.body.parentOf(at)) {
    if (!isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(at))
      continue;
    bool works = false;
    forEachStatement(at, [&](const Stmt &part) {
      works |= isa<CompoundAssignOperator>(part) || (isa<CallExpr>(part) && &part != &call.expr);
    });
    if (works || !std::exchange(polls, false))
      return at;
  }
  return nullptr;
}

} // namespace

void checkArrivalOrderSum(const CallSite &call, std::vector<Finding> &findings) {
  const Stmt *loop = takesWhateverArrives(call) ? loopAround(call) : nullptr;
  if (!loop)
    return;
  const BinaryOperator *sum = SumFinder(call).find(loop);
  if (!sum)
    return;
  Finding finding = call.finding(
      Check::ArrivalOrderSum, *sum,
      "floating-point sum follows the order in which messages arrive, so runs may differ",
      "Keep each message in a place of its own, and add them in a fixed order afterwards.");
  finding.notes.push_back(
      {call.placeOf(call.expr),
       fmt::format("'{}' takes whichever message comes first here", call.info.name)});
  findings.push_back(std::move(finding));
}

} // namespace mpilint
