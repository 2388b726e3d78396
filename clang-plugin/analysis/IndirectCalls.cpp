// Finds the targets of indirect calls. A virtual call reaches every overrider. A function value is
// followed through variables, fields and calls without regard to order or to which object it is in.
#include "clang-plugin/analysis/IndirectCalls.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringRef.h>

#include <map>

namespace mpilint {
namespace {

using Targets = llvm::SmallSetVector<SymbolId, 4>;

/// A holder that takes more than this is a generic `void *`, and says nothing.
constexpr std::size_t maxTargets = 256;

class FunctionValues {
public:
  explicit FunctionValues(const Program &program) : program_(program) {
    std::uint32_t next = program.symbols.size();
    for (const Function &function : program.functions)
      firstLocal_.push_back(std::exchange(next, next + function.locals.size()));
    for (FunctionId id = 0; id < program.functions.size(); ++id)
      for (const Instruction &instruction : program.functions[id].code)
        addFlows(id, instruction);
    llvm::sort(flows_);
    while (!pending_.empty())
      spread(pending_.pop_back_val());
  }

  Targets targetsOf(FunctionId function, ExprId value) const {
    return values_.lookup(holder(function, value));
  }

private:
  /// A pointer and what it points to share a holder, as do a container and its elements.
  std::uint32_t holder(FunctionId function, ExprId id) const {
    while (id != none) {
      const Expr &expr = program_.functions[function].exprs[id];
      if (expr.kind == Expr::Kind::Local)
        return firstLocal_[function] + expr.a;
      if (expr.kind == Expr::Kind::Global || expr.kind == Expr::Kind::Function)
        return expr.a;
      if (expr.kind == Expr::Kind::Field && !program_.symbols[expr.b].name.starts_with("std::"))
        return expr.b;
      if (!expr.hasFirstOperand() || expr.kind == Expr::Kind::Size)
        break;
      // The library's insertions mix the value into a digest, from the right.
      id = expr.kind != Expr::Kind::Binary ? expr.a : expr.op == Operator::Other ? expr.b : none;
    }
    return none;
  }

  void addFlow(std::uint32_t from, std::uint32_t to) {
    if (from == none || to == none || from == to)
      return;
    if (from < program_.symbols.size() && program_.symbols[from].kind == Symbol::Kind::Function)
      add(to, from);
    else
      flows_.emplace_back(from, to);
  }

  void addFlows(FunctionId id, const Instruction &instruction) {
    if (instruction.kind <= Instruction::Kind::Copy)
      addFlow(holder(id, instruction.value), holder(id, instruction.place));
    if (instruction.kind != Instruction::Kind::Call)
      return;
    const Function &caller = program_.functions[id];
    const SymbolId named = namedCallee(caller, instruction);
    const FunctionId callee = named == none ? none : program_.definition(named);
    if (callee == none)
      return;
    const std::uint32_t count =
        std::min(instruction.argumentCount, program_.functions[callee].parameterCount);
    for (std::uint32_t i = 0; i < count; ++i)
      addFlow(holder(id, caller.argumentsOf(instruction)[i].value),
              firstLocal_[callee] + Function::firstParameter + i);
    addFlow(firstLocal_[callee] + Function::resultLocal, holder(id, instruction.place));
  }

  void add(std::uint32_t to, SymbolId function) {
    if (Targets &held = values_[to]; held.size() < maxTargets && held.insert(function))
      pending_.insert(to);
  }

  void spread(std::uint32_t from) {
    const Targets held = values_.lookup(from);
    for (auto flow = llvm::lower_bound(flows_, std::pair(from, 0U));
         flow != flows_.end() && flow->first == from; ++flow)
      for (const SymbolId function : held)
        add(flow->second, function);
  }

  const Program &program_;
  std::vector<std::uint32_t> firstLocal_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> flows_;
  llvm::DenseMap<std::uint32_t, Targets> values_;
  llvm::SetVector<std::uint32_t> pending_;
};

Function dispatcher(const std::vector<SymbolId> &targets, const Instruction &call) {
  Function function;
  function.implicit = true;
  function.parameterCount = call.argumentCount;
  function.locals.resize(Function::firstParameter + call.argumentCount);
  const auto add = [&](Expr::Kind kind, std::uint32_t operand) -> ExprId {
    function.exprs.push_back({.kind = kind, .a = operand});
    return function.exprs.size() - 1;
  };
  const ExprId result = add(Expr::Kind::Local, Function::resultLocal);
  const ExprId object = add(Expr::Kind::Load, add(Expr::Kind::Local, Function::thisLocal));
  for (std::uint32_t i = 0; i < call.argumentCount; ++i)
    function.arguments.push_back(
        {add(Expr::Kind::Load, add(Expr::Kind::Local, Function::firstParameter + i))});
  for (const SymbolId target : targets) {
    const std::uint32_t here = function.code.size();
    if (target != targets.back())
      function.code.push_back({.kind = Instruction::Kind::Branch,
                               .flags = Instruction::Dispatch,
                               .where = {},
                               .value = add(Expr::Kind::Opaque, 0),
                               .jump = here + 1,
                               .otherwise = here + 3});
    function.code.push_back(
        {.kind = Instruction::Kind::Call,
         .flags = static_cast<std::uint16_t>(call.flags & Instruction::ReturnsObject),
         .where = {},
         .place = result,
         .value = add(Expr::Kind::Function, target),
         .object = object,
         .argumentCount = call.argumentCount});
    function.code.emplace_back();
  }
  return function;
}

} // namespace

void resolveIndirectCalls(Program &program) {
  const FunctionValues values(program);
  llvm::DenseMap<SymbolId, std::vector<SymbolId>> overriders;
  for (SymbolId id = 0; id < program.symbols.size(); ++id)
    for (const SymbolId overridden : program.symbols[id].overrides)
      overriders[overridden].push_back(id);

  std::map<std::pair<std::vector<SymbolId>, std::uint32_t>, FunctionId> dispatchers;
  const FunctionId written = program.functions.size();
  for (FunctionId id = 0; id < written; ++id) {
    for (Instruction &call : program.functions[id].code) {
      if (call.kind != Instruction::Kind::Call)
        continue;
      call.otherwise = none;
      const SymbolId named = namedCallee(program.functions[id], call);
      if (named != none && !call.has(Instruction::Virtual))
        continue;
      Targets candidates = named == none ? values.targetsOf(id, call.value) : Targets();
      if (named != none)
        candidates.insert(named);
      for (std::size_t i = 0; i < candidates.size(); ++i)
        if (const auto found = overriders.find(candidates[i]); found != overriders.end())
          candidates.insert(found->second.begin(), found->second.end());

      std::vector<SymbolId> targets;
      for (const SymbolId target : candidates) {
        const Symbol &symbol = program.symbols[target];
        const bool isDefined = program.definition(target) != none;
        if (named != none ? isDefined || (target == named && !symbol.abstract)
                          : symbol.parameterCount <= call.argumentCount && !symbol.abstract)
          targets.push_back(target);
      }
      if (targets.empty() || candidates.size() >= maxTargets * (named == none ? 1 : 8))
        continue;
      if (targets.size() == 1 && program.definition(targets.front()) != none) {
        call.otherwise = program.definition(targets.front());
        continue;
      }
      const auto [found, isNew] = dispatchers.try_emplace({targets, call.argumentCount});
      if (isNew)
        found->second = program.addSynthetic(dispatcher(targets, call),
                                             named == none ? "" : program.symbols[named].name);
      call.otherwise = found->second;
    }
  }
}

SymbolId overriderFor(const Program &program, const Function &dispatcher, SymbolId type) {
  llvm::SmallSetVector<SymbolId, 8> classes;
  classes.insert(type);
  for (std::size_t i = 0; i < classes.size(); ++i) {
    const Symbol &owner = program.symbols[classes[i]];
    for (const Expr &target : dispatcher.exprs)
      if (target.kind == Expr::Kind::Function &&
          llvm::StringRef(program.symbols[target.a].name).rsplit("::").first == owner.name)
        return target.a;
    classes.insert(owner.overrides.begin(), owner.overrides.end());
  }
  return none;
}

FunctionId calleeOf(const Program &program, const Function &caller, const Instruction &call) {
  const SymbolId named = namedCallee(caller, call);
  return call.otherwise != none || named == none ? call.otherwise : program.definition(named);
}

} // namespace mpilint
