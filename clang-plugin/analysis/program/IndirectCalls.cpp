// Finds the targets of indirect calls. A virtual call reaches every overrider. A function value is
// followed through variables, fields and calls without regard to order or to which object it is in.
#include "clang-plugin/analysis/program/IndirectCalls.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringRef.h>

#include <map>

namespace mpilint {
namespace {

using Targets = llvm::SmallSetVector<SymbolId, 4>;

/// A holder that takes more than this is a generic `void *`, and says nothing.
constexpr std::size_t maxTargets = 256;

using ValueFlow = std::pair<std::uint32_t, std::uint32_t>;

class FunctionValues {
public:
  explicit FunctionValues(const Program &program) : program_(program) {
    std::uint32_t next = program.symbols.size();
    for (const Function &function : program.functions)
      firstLocal_.push_back(std::exchange(next, next + function.locals.size()));
    isReached_.resize(next);
    seenIn_.resize(next);
    findLookUps();
    for (FunctionId id = 0; id < program.functions.size(); ++id)
      for (const Instruction &instruction : program.functions[id].code)
        addFlows(id, instruction);
    keepReachedFlows();
  }

  const Targets &targetsOf(FunctionId function, ExprId value) {
    const std::uint32_t from = holder(function, value);
    const auto [found, isNew] = targets_.try_emplace(from);
    if (isNew && from != none)
      found->second = collect(from);
    return found->second;
  }

private:
  /// One call hands over a function with a literal name, and another gets one by the same name.
  void findLookUps() {
    llvm::DenseMap<std::uint64_t, Targets> byName;
    std::vector<std::pair<std::uint64_t, std::uint32_t>> requests;
    for (FunctionId id = 0; id < program_.functions.size(); ++id) {
      const Function &function = program_.functions[id];
      for (const Instruction &call : function.code) {
        const std::span<const Argument> arguments = function.argumentsOf(call);
        for (std::size_t i = 0; i < arguments.size(); ++i) {
          const Expr &name = function.exprs[arguments[i].value];
          if (name.kind != Expr::Kind::Opaque || name.a == 0 || arguments[i].use == 0)
            continue;
          const Expr *next =
              i + 1 < arguments.size() ? &function.exprs[arguments[i + 1].value] : nullptr;
          if (next && next->kind == Expr::Kind::Function)
            byName[name.a].insert(next->a);
          else if (next && next->kind == Expr::Kind::Address && localAt(function, next->a) != none)
            requests.emplace_back(name.a, holder(id, next->a));
          else if (!next && call.place != none)
            requests.emplace_back(name.a, holder(id, call.place));
        }
      }
    }
    for (const auto &[name, to] : requests)
      if (const auto found = byName.find(name); found != byName.end() && to != none)
        for (const SymbolId target : found->second) {
          targets_[to].insert(target);
          flows_.emplace_back(target, to);
        }
  }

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
    if (from != none && to != none && from != to)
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

  bool isFunction(std::uint32_t holder) const {
    return holder < program_.symbols.size() &&
           program_.symbols[holder].kind == Symbol::Kind::Function;
  }

  static auto flowsAt(const std::vector<ValueFlow> &flows, std::uint32_t holder) {
    return std::ranges::equal_range(flows, holder, {}, &ValueFlow::first);
  }

  /// Leaves only the flows that some function takes, turned round.
  void keepReachedFlows() {
    llvm::sort(flows_);
    flows_.erase(std::unique(flows_.begin(), flows_.end()), flows_.end());
    std::vector<std::uint32_t> pending;
    for (SymbolId id = 0; id < program_.symbols.size(); ++id)
      if (isFunction(id))
        pending.push_back(id);
    std::vector<ValueFlow> backward;
    for (std::size_t i = 0; i < pending.size(); ++i)
      for (const auto &[from, to] : flowsAt(flows_, pending[i])) {
        backward.emplace_back(to, from);
        if (!isReached_[to])
          pending.push_back(to);
        isReached_[to] = true;
      }
    llvm::sort(backward);
    flows_ = std::move(backward);
  }

  /// Goes back one field or global at a time, and stops short of those that take too many.
  Targets collect(std::uint32_t start) {
    Targets found;
    seenIn_[start] = ++search_;
    for (std::vector<std::uint32_t> near{start}; !near.empty();) {
      Targets more = found;
      std::vector<std::uint32_t> far;
      while (!near.empty() && more.size() < maxTargets) {
        const std::uint32_t at = near.back();
        near.pop_back();
        for (const auto &[to, from] : flowsAt(flows_, at)) {
          if (std::exchange(seenIn_[from], search_) == search_)
            continue;
          if (isFunction(from))
            more.insert(from);
          else
            (from < program_.symbols.size() ? far : near).push_back(from);
        }
      }
      if (more.size() >= maxTargets)
        break;
      found = std::move(more);
      near = std::move(far);
    }
    return found;
  }

  const Program &program_;
  std::vector<std::uint32_t> firstLocal_;
  std::vector<ValueFlow> flows_;
  std::vector<bool> isReached_;
  std::vector<std::uint32_t> seenIn_;
  std::uint32_t search_ = 0;
  std::map<std::uint32_t, Targets> targets_;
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

void resolveIndirectCalls(Program &program, const std::vector<bool> &serial) {
  FunctionValues values(program);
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
      if (targets.empty())
        continue;
      const auto isSerial = [&](SymbolId target) {
        return program.definition(target) != none && serial[program.definition(target)];
      };
      if (!llvm::all_of(targets, isSerial))
        std::erase_if(targets, isSerial);
      if (targets.size() == 1 && program.definition(targets.front()) != none) {
        call.otherwise = program.definition(targets.front());
        continue;
      }
      llvm::sort(targets);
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
