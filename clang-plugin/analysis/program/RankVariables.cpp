// Finds the fields, globals and parameters that hold nothing but a rank, or a number of ranks.
#include "clang-plugin/analysis/program/RankVariables.h"

#include "clang-plugin/analysis/program/IndirectCalls.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint {

RankVariables::RankVariables(const Program &program, const Models &models)
    : program_(program), models_(models) {
  Variable next = program.symbols.size();
  for (const Function &function : program.functions)
    firstLocal_.push_back(std::exchange(next, next + (2 * function.locals.size())));
  held_.resize(next);
  firstCopy_.resize(next, none);
  std::vector<Variable> given;
  for (FunctionId id = 0; id < program.functions.size(); ++id)
    for (const Instruction &instruction : program.functions[id].code)
      // A constant that is stored stands in until MPI has started, or in a serial run.
      if (instruction.kind == Instruction::Kind::Assign)
        store(id, instruction.value, variableAt(id, instruction.place), 0);
      else if (instruction.kind == Instruction::Kind::Call)
        addCall(id, instruction, given);

  // A field that MPI_Comm_rank itself writes is the rank, even if a restart file sets it too.
  llvm::sort(given);
  for (const Variable field : given)
    if ((held_[field] & Other) != 0)
      held_[field] = Rank | Negative;
  std::vector<Variable> changed;
  for (Variable from = 0; from < next; ++from)
    if (held_[from] != 0 && firstCopy_[from] != none)
      changed.push_back(from);
  while (!changed.empty()) {
    const Variable from = changed.back();
    changed.pop_back();
    for (std::uint32_t at = firstCopy_[from]; at != none; at = copies_[at].next) {
      const Variable to = copies_[at].to;
      unsigned added = held_[from] & ~held_[to];
      if ((added & Other) != 0 && std::ranges::binary_search(given, to))
        added = Negative & ~held_[to];
      if (added != 0) {
        hold(to, added);
        changed.push_back(to);
      }
    }
  }
}

RankVariables::Variable RankVariables::variableAt(FunctionId function, ExprId place) const {
  const Expr &expr = program_.functions[function].exprs[place];
  return expr.kind == Expr::Kind::Local   ? variable(function, expr.a)
         : expr.kind == Expr::Kind::Deref ? pointee(function, expr.a)
                                          : nameOf(expr);
}

RankVariables::Variable RankVariables::pointee(FunctionId function, ExprId pointer) const {
  const std::vector<Expr> &exprs = program_.functions[function].exprs;
  const Expr &expr = exprs[pointer];
  if (expr.kind == Expr::Kind::Address)
    return variableAt(function, expr.a);
  return expr.kind == Expr::Kind::Load && exprs[expr.a].kind == Expr::Kind::Local
             ? variable(function, exprs[expr.a].a) + 1
             : none;
}

void RankVariables::hold(Variable to, unsigned held) {
  if (to != none)
    held_[to] |= held;
}

void RankVariables::copy(Variable from, Variable to) {
  if (to != none)
    copies_.push_back({to, std::exchange(firstCopy_[from], copies_.size())});
}

void RankVariables::store(FunctionId function, ExprId value, Variable to, unsigned ifNotNegative) {
  const std::vector<Expr> &exprs = program_.functions[function].exprs;
  const Expr &expr = exprs[value];
  if (expr.kind == Expr::Kind::Constant)
    return hold(to, expr.constant() < 0 ? unsigned{Negative} : ifNotNegative);
  const bool isCopy = expr.kind == Expr::Kind::Load && exprs[expr.a].kind != Expr::Kind::Deref;
  if (const Variable from = isCopy ? variableAt(function, expr.a) : none; from != none)
    copy(from, to);
  else
    hold(to, Other);
}

void RankVariables::addCall(FunctionId function, const Instruction &call,
                            std::vector<Variable> &given) {
  const Function &caller = program_.functions[function];
  const SymbolId named = namedCallee(caller, call);
  const CallInfo *info = models_.mpiCall(named);
  const FunctionId callee = info ? none : calleeOf(program_, caller, call);
  for (const auto [index, argument] : llvm::enumerate(caller.argumentsOf(call))) {
    const Variable output =
        (argument.use & Argument::Writes) != 0 ? pointee(function, argument.value) : none;
    if (callee != none && index < program_.functions[callee].parameterCount) {
      const Variable parameter = variable(callee, Function::firstParameter + index);
      store(function, argument.value, parameter, Other);
      copy(parameter + 1, output);
    } else if (info || named == none || program_.symbols[named].standard) {
      hold(output, info && info->base == Call::Comm_rank   ? Rank
                   : info && info->base == Call::Comm_size ? Count
                                                           : Other);
      if (info && info->base == Call::Comm_rank && output < program_.symbols.size())
        given.push_back(output);
    } else if (output >= program_.symbols.size()) {
      // A field or a global goes to Fortran by address, only to be read.
      hold(output, Other);
    }
  }
  const Variable result = call.place == none ? none : variableAt(function, call.place);
  if (callee != none)
    copy(variable(callee, Function::resultLocal), result);
  else
    hold(result, Other);
}

Meaning RankVariables::meaningOf(Variable variable) const {
  switch (held_[variable]) {
  case Rank:
    return Meaning::Rank;
  case Rank | Negative:
    return Meaning::RankOrNone;
  case Count:
  case Count | Negative:
    return Meaning::RankCount;
  default:
    return Meaning::None;
  }
}

} // namespace mpilint
