// Appends expressions and instructions to one function of the IR.
#pragma once

#include "clang-plugin/ir/Ir.h"

namespace mpilint {

/// A position in the code that may not be known yet.
using Label = std::uint32_t;

class Builder {
public:
  ExprId local(std::uint32_t index) { return add({.kind = Expr::Kind::Local, .a = index}); }
  std::uint32_t addLocal(std::string name) {
    function.locals.push_back(std::move(name));
    return function.locals.size() - 1;
  }
  ExprId temporary() { return local(addLocal("")); }
  ExprId symbol(Expr::Kind kind, SymbolId id) { return add({.kind = kind, .a = id}); }
  ExprId field(ExprId place, SymbolId id) {
    return add({.kind = Expr::Kind::Field, .a = place, .b = id});
  }
  ExprId item(ExprId place) { return add({.kind = Expr::Kind::Item, .a = place}); }
  ExprId size(ExprId place) { return add({.kind = Expr::Kind::Size, .a = place}); }
  ExprId deref(ExprId value) {
    const Expr &pointer = at(value);
    return pointer.kind == Expr::Kind::Address ? pointer.a
                                               : add({.kind = Expr::Kind::Deref, .a = value});
  }
  ExprId opaque(std::uint32_t identity = 0) {
    return add({.kind = Expr::Kind::Opaque, .a = identity});
  }
  ExprId constant(std::int64_t value) {
    return add({.kind = Expr::Kind::Constant,
                .a = static_cast<std::uint32_t>(value),
                .b = static_cast<std::uint32_t>(value >> 32)});
  }
  ExprId load(ExprId place) { return add({.kind = Expr::Kind::Load, .a = place}); }
  ExprId contents(ExprId place) { return add({.kind = Expr::Kind::Contents, .a = place}); }
  ExprId address(ExprId place) {
    const Expr &object = at(place);
    return object.kind == Expr::Kind::Deref ? object.a
                                            : add({.kind = Expr::Kind::Address, .a = place});
  }
  ExprId offset(ExprId pointer, ExprId index) {
    return add({.kind = Expr::Kind::Offset, .a = pointer, .b = index});
  }
  ExprId binary(Operator op, ExprId left, ExprId right) {
    if (isConstant(left) && isConstant(right))
      if (const auto folded = fold(op, at(left).constant(), at(right).constant()))
        return constant(*folded);
    return add({.kind = Expr::Kind::Binary, .op = op, .a = left, .b = right});
  }
  /// A value that depends on both.
  ExprId mix(ExprId left, ExprId right) { return binary(Operator::Other, left, right); }

  const Expr &at(ExprId id) const { return function.exprs[id]; }
  bool isConstant(ExprId id) const { return at(id).kind == Expr::Kind::Constant; }

  /// The reference lasts until the next instruction is added.
  Instruction &emit(Instruction::Kind kind, ExprId place = none, ExprId value = none) {
    function.code.push_back(
        {.kind = kind, .flags = flags, .where = where, .place = place, .value = value});
    return function.code.back();
  }
  void assign(ExprId place, ExprId value) { emit(Instruction::Kind::Assign, place, value); }
  void fill(ExprId place, ExprId value) { emit(Instruction::Kind::Fill, place, value); }
  void copy(ExprId place, ExprId from) { emit(Instruction::Kind::Copy, place, from); }
  /// The value as it is now, whatever later code does to its operands.
  ExprId hold(ExprId value) {
    const ExprId held = temporary();
    assign(held, value);
    return load(held);
  }
  /// A new object.
  ExprId create() {
    const ExprId pointer = temporary();
    emit(Instruction::Kind::Create, pointer);
    return deref(load(pointer));
  }

  Label newLabel() {
    positions_.push_back(none);
    return positions_.size() - 1;
  }
  void bind(Label label) { positions_[label] = function.code.size(); }
  void jump(Label label) { emit(Instruction::Kind::Jump).jump = label; }
  void branch(ExprId condition, Label ifTrue, Label ifFalse, std::uint16_t moreFlags = 0) {
    if (isConstant(condition))
      return jump(at(condition).constant() != 0 ? ifTrue : ifFalse);
    Instruction &branch = emit(Instruction::Kind::Branch, none, condition);
    branch.jump = ifTrue;
    branch.otherwise = ifFalse;
    branch.flags |= moreFlags;
  }

  Function finish() {
    emit(Instruction::Kind::Return);
    const std::uint32_t last = function.code.size() - 1;
    for (Instruction &instruction : function.code)
      for (std::uint32_t *target : {&instruction.jump, &instruction.otherwise})
        if (*target != none)
          *target = std::min(positions_[*target], last);
    return std::move(function);
  }

  Function function;
  /// What the next instructions get.
  Location where;
  std::uint16_t flags = 0;

private:
  ExprId add(Expr expr) {
    function.exprs.push_back(expr);
    return function.exprs.size() - 1;
  }

  std::vector<std::uint32_t> positions_;
};

} // namespace mpilint
