// Numbers for symbols and for code that stay the same from one check to the next.
#include "clang-plugin/analysis/program/Identities.h"

#include "clang-plugin/analysis/program/IndirectCalls.h"
#include "clang-plugin/analysis/program/PreparedProgram.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/xxhash.h>

namespace mpilint {
namespace {

template <class... Parts> void mixIn(std::uint64_t &hash, Parts... parts) {
  ((hash = mixHash(hash, static_cast<std::uint64_t>(parts))), ...);
}

/// A function that stands for an indirect call has no key, and is known by its targets.
std::uint64_t keyOfDispatcher(const Program &program, const Function &dispatcher) {
  std::uint64_t targets = 0;
  for (const Expr &target : dispatcher.exprs)
    if (target.kind == Expr::Kind::Function)
      targets += mixHash(program.symbols[target.a].key, 0);
  return mixHash(targets, dispatcher.parameterCount);
}

std::uint64_t describeSymbol(const PreparedProgram &prepared, SymbolId id) {
  const Program &program = prepared.program;
  const Symbol &symbol = program.symbols[id];
  std::uint64_t hash = llvm::xxh3_64bits(symbol.name);
  mixIn(hash, symbol.key, symbol.kind, symbol.parameterCount, symbol.standard,
        prepared.rankVariables.ofName(id), prepared.models.variable(id));
  for (const Annotation &annotation : symbol.annotations)
    mixIn(hash, annotation.parameter, llvm::xxh3_64bits(annotation.text));
  if (const FunctionModel *model = prepared.models.function(id); model && !model->state.empty())
    mixIn(hash, program.symbols[prepared.models.stateOf(*model)].key);

  const FunctionId body = program.definition(id);
  if (body == none)
    return hash;
  mixIn(hash, program.functions[body].parameterCount);
  if (const auto family = prepared.handMade.find(body); family != prepared.handMade.end())
    mixIn(hash, family->second);
  if (symbol.key == 0)
    mixIn(hash, keyOfDispatcher(program, program.functions[body]));
  return hash;
}

/// The bases of a class decide which of its methods a virtual call reaches.
std::uint64_t describeBases(const Program &program, SymbolId id) {
  llvm::SmallVector<SymbolId, 8> bases{id};
  std::uint64_t hash = 0;
  for (std::size_t i = 0; i < bases.size(); ++i)
    for (const SymbolId base : program.symbols[bases[i]].overrides)
      if (!llvm::is_contained(bases, base))
        mixIn(hash, program.symbols[bases.emplace_back(base)].key);
  return hash;
}

std::uint64_t describeCode(const PreparedProgram &prepared, FunctionId id,
                           std::span<const std::uint64_t> symbols,
                           std::vector<std::uint64_t> &words) {
  const Program &program = prepared.program;
  const Function &function = program.functions[id];
  std::uint64_t hash = symbols[function.symbol];
  mixIn(hash, prepared.isSerial(id), prepared.calls.callers(id).empty(),
        prepared.models.dynamicType != none, function.locals.size(), function.exprs.size(),
        function.arguments.size());

  // One pass over plain words is much faster than a step of the hash for each.
  words.clear();
  const auto add = [&](std::uint64_t high, std::uint32_t low) {
    words.push_back(high << 32 | low);
  };
  for (const auto [local, name] : llvm::enumerate(function.locals))
    add(name.empty(), static_cast<unsigned>(prepared.rankVariables.ofLocal(id, local)));
  for (const Expr &expr : function.exprs) {
    const bool isSymbol = expr.kind == Expr::Kind::Global || expr.kind == Expr::Kind::Handle ||
                          expr.kind == Expr::Kind::Function;
    const bool isField = expr.kind == Expr::Kind::Field;
    add(static_cast<unsigned>(expr.kind) << 8 | static_cast<unsigned>(expr.op),
        isSymbol ? 0 : expr.a);
    words.push_back(isSymbol ? symbols[expr.a] : isField ? symbols[expr.b] : expr.b);
  }
  for (const Argument &argument : function.arguments)
    add(argument.value, argument.use);
  for (const Instruction &at : function.code) {
    const bool isCall = at.kind == Instruction::Kind::Call;
    add(static_cast<unsigned>(at.kind) << 24 | unsigned{at.marks} << 16 | at.flags, at.place);
    add(at.value, at.object);
    add(at.firstArgument, at.argumentCount);
    add(at.jump, (isCall || at.kind == Instruction::Kind::Throw) && prepared.calls.unwinds(id, at));
    words.push_back(isCall && at.otherwise != none ? symbols[program.functions[at.otherwise].symbol]
                                                   : at.otherwise);
  }
  return mixHash(hash, llvm::xxh3_64bits({reinterpret_cast<const std::uint8_t *>(words.data()),
                                          words.size() * sizeof words[0]}));
}

} // namespace

Identities::Identities(const PreparedProgram &prepared) {
  const Program &program = prepared.program;
  byIdentity_.reserve(program.symbols.size());
  for (SymbolId id = 0; id < program.symbols.size(); ++id) {
    // The map keeps the largest numbers for itself.
    symbols_.push_back(mixHash(describeSymbol(prepared, id), describeBases(program, id)) >> 1);
    byIdentity_.try_emplace(symbols_.back(), id);
  }
  std::vector<std::uint64_t> words;
  for (FunctionId id = 0; id < program.functions.size(); ++id)
    code_.push_back(describeCode(prepared, id, symbols_, words));
}

} // namespace mpilint
