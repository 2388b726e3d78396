// Lowers operators and conditions.
#include "clang-plugin/lower/FunctionLowering.h"

using namespace clang;

namespace mpilint {
namespace {

Operator operatorOf(BinaryOperatorKind kind) {
  switch (kind) {
  case BO_EQ:
    return Operator::Equal;
  case BO_NE:
    return Operator::NotEqual;
  case BO_LT:
    return Operator::Less;
  case BO_LE:
    return Operator::LessEqual;
  case BO_GT:
    return Operator::Greater;
  case BO_GE:
    return Operator::GreaterEqual;
  case BO_Add:
    return Operator::Add;
  case BO_Sub:
    return Operator::Subtract;
  case BO_Mul:
    return Operator::Multiply;
  case BO_Div:
    return Operator::Divide;
  case BO_Rem:
    return Operator::Remainder;
  case BO_And:
    return Operator::BitAnd;
  case BO_Or:
    return Operator::BitOr;
  default:
    return Operator::Other;
  }
}

} // namespace

void FunctionLowering::branchOn(const clang::Expr *condition, Label ifTrue, Label ifFalse,
                                std::uint16_t flags) {
  const clang::Expr *bare = condition->IgnoreParenImpCasts()->IgnoreImplicit()->IgnoreParens();
  if (const auto *logical = dyn_cast<BinaryOperator>(bare); logical && logical->isLogicalOp()) {
    const Label right = b_.newLabel();
    const bool isAnd = logical->getOpcode() == BO_LAnd;
    branchOn(logical->getLHS(), isAnd ? right : ifTrue, isAnd ? ifFalse : right, flags);
    b_.bind(right);
    return branchOn(logical->getRHS(), ifTrue, ifFalse, flags);
  }
  if (const auto *negation = dyn_cast<UnaryOperator>(bare);
      negation && negation->getOpcode() == UO_LNot)
    return branchOn(negation->getSubExpr(), ifFalse, ifTrue, flags);
  if (const auto *call = dyn_cast<CallExpr>(bare); call && isBranchHint(*call))
    return branchOn(call->getArg(0), ifTrue, ifFalse, flags);
  moveTo(condition->getBeginLoc());
  const Location where = b_.where;
  const ExprId tested = value(condition);
  b_.where = where;
  b_.branch(tested, ifTrue, ifFalse, flags);
}

ExprId FunctionLowering::stepped(const UnaryOperator &expr, ExprId old) {
  return expr.getType()->isPointerType()
             ? b_.offset(old, b_.constant(1))
             : b_.binary(expr.isIncrementOp() ? Operator::Add : Operator::Subtract, old,
                         b_.constant(1));
}

ExprId FunctionLowering::lowerUnary(const UnaryOperator &expr) {
  const clang::Expr *inner = expr.getSubExpr();
  if (expr.isIncrementDecrementOp()) {
    const ExprId target = place(inner);
    const ExprId old = expr.isPostfix() ? b_.hold(b_.load(target)) : b_.load(target);
    b_.assign(target, stepped(expr, old));
    return expr.isPostfix() ? old : target;
  }
  switch (expr.getOpcode()) {
  case UO_AddrOf:
    return inner->isGLValue() && !inner->getType()->isFunctionType() ? b_.address(place(inner))
                                                                     : value(inner);
  case UO_Deref:
    return expr.getType()->isFunctionType() ? value(inner) : b_.deref(value(inner));
  case UO_LNot:
    return b_.binary(Operator::Not, value(inner), b_.constant(0));
  case UO_Minus:
    return b_.binary(Operator::Subtract, b_.constant(0), value(inner));
  case UO_Not:
    return b_.binary(Operator::Subtract, b_.constant(-1), value(inner));
  default:
    return lower(inner);
  }
}

ExprId FunctionLowering::lowerBinary(const BinaryOperator &expr, ExprId into) {
  if (expr.isLogicalOp()) {
    const ExprId result = b_.temporary();
    const Label right = b_.newLabel();
    const Label decided = b_.newLabel();
    const Label end = b_.newLabel();
    const bool isAnd = expr.getOpcode() == BO_LAnd;
    branchOn(expr.getLHS(), isAnd ? right : decided, isAnd ? decided : right);
    b_.bind(right);
    b_.assign(result, value(expr.getRHS()));
    b_.jump(end);
    b_.bind(decided);
    b_.assign(result, b_.constant(!isAnd));
    b_.bind(end);
    return b_.load(result);
  }
  if (expr.isCommaOp()) {
    discard(expr.getLHS());
    return lower(expr.getRHS(), into);
  }
  if (expr.isPtrMemOp())
    return expr.getOpcode() == BO_PtrMemI ? b_.deref(value(expr.getLHS())) : place(expr.getLHS());
  if (expr.getOpcode() == BO_Assign) {
    const Location where = b_.where;
    const ExprId assigned = lower(expr.getRHS());
    const ExprId target = place(expr.getLHS());
    b_.where = where;
    store(target, assigned, expr.getType());
    return target;
  }

  const bool updates = expr.isCompoundAssignmentOp();
  const ExprId left = updates ? place(expr.getLHS()) : value(expr.getLHS());
  const ExprId right = value(expr.getRHS());
  const Operator op = operatorOf(
      updates ? BinaryOperator::getOpForCompoundAssignment(expr.getOpcode()) : expr.getOpcode());
  ExprId result = none;
  if (expr.getType()->isPointerType())
    result = expr.getLHS()->getType()->isPointerType() ? b_.offset(asValue(left), right)
                                                       : b_.offset(right, left);
  else if (op == Operator::Divide && !expr.getType()->isIntegerType())
    result = b_.mix(asValue(left), right);
  // The sign of a real number is data, where that of an integer may be a marker.
  else if ((op == Operator::Less || op == Operator::GreaterEqual) &&
           expr.getLHS()->getType()->isFloatingType() && b_.isConstant(right) &&
           !b_.isConstant(left))
    result = b_.binary(op, left, b_.opaque(b_.at(right).a * 2 + 1));
  else if (op == Operator::Other && b_.isConstant(left) && b_.isConstant(right))
    result = constantOrOpaque(expr);
  else
    result = b_.binary(op, asValue(left), right);
  if (!updates)
    return result;
  b_.assign(left, result);
  return left;
}

ExprId FunctionLowering::lowerConditional(const AbstractConditionalOperator &expr, ExprId into) {
  if (const auto *elvis = dyn_cast<BinaryConditionalOperator>(&expr)) {
    const ExprId common = lower(elvis->getCommon());
    opaqueValues_[elvis->getOpaqueValue()] = common;
  }
  const bool isVoid = expr.getType()->isVoidType();
  // A choice between two scalar variables is nearly always read, and a value keeps both.
  const bool byValue = expr.isGLValue() && expr.getType()->isScalarType();
  const ExprId result = expr.isGLValue() ? b_.temporary() : orTemporary(into);
  const Label sides[] = {b_.newLabel(), b_.newLabel()};
  const Label end = b_.newLabel();
  branchOn(expr.getCond(), sides[0], sides[1]);
  for (const int side : {0, 1}) {
    const clang::Expr *arm = side == 0 ? expr.getTrueExpr() : expr.getFalseExpr();
    b_.bind(sides[side]);
    if (isVoid || arm->getType()->isVoidType())
      discard(arm);
    else if (byValue)
      b_.assign(result, value(arm));
    else
      initialize(result, arm);
    if (side == 0)
      b_.jump(end);
  }
  b_.bind(end);
  return expr.isGLValue() && !byValue ? b_.deref(b_.load(result)) : result;
}

} // namespace mpilint
