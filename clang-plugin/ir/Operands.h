// Reads the simplest shapes of operands.
#pragma once

#include "clang-plugin/ir/Ir.h"

namespace mpilint {

/// The global or the field that a place names, or `none`.
inline SymbolId nameOf(const Expr &place) {
  return place.kind == Expr::Kind::Global  ? place.a
         : place.kind == Expr::Kind::Field ? place.b
                                           : none;
}

/// The function that a call names, or `none` for a call through a pointer.
inline SymbolId namedCallee(const Function &caller, const Instruction &call) {
  const Expr &callee = caller.exprs[call.value];
  return callee.kind == Expr::Kind::Function ? callee.a : none;
}

/// The local variable that a place is, or `none`.
inline std::uint32_t localAt(const Function &function, ExprId place) {
  return place != none && function.exprs[place].kind == Expr::Kind::Local ? function.exprs[place].a
                                                                          : none;
}

/// The local variable that a value reads, or that it compares with a constant.
inline std::uint32_t localTestedBy(const Function &function, ExprId id) {
  const Expr *expr = &function.exprs[id];
  if (expr->kind == Expr::Kind::Binary && function.exprs[expr->b].kind == Expr::Kind::Constant)
    expr = &function.exprs[expr->a];
  return expr->kind == Expr::Kind::Load ? localAt(function, expr->a) : none;
}

/// The global that a place is a part of, or `none`.
inline SymbolId globalAround(const Function &function, ExprId id) {
  while (function.exprs[id].hasFirstOperand() && function.exprs[id].kind != Expr::Kind::Load)
    id = function.exprs[id].a;
  return function.exprs[id].kind == Expr::Kind::Global ? function.exprs[id].a : none;
}

} // namespace mpilint
