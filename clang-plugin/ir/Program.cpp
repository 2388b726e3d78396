// Links units into one program.
#include "clang-plugin/ir/Program.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint {
namespace {

void renumber(Function &function, const std::vector<SymbolId> &ids) {
  const auto move = [&](SymbolId &symbol) { symbol = symbol == none ? none : ids[symbol]; };
  move(function.symbol);
  move(function.where.file);
  for (Instruction &instruction : function.code)
    move(instruction.where.file);
  for (Expr &expr : function.exprs) {
    if (expr.kind == Expr::Kind::Field)
      move(expr.b);
    else if (expr.kind == Expr::Kind::Global || expr.kind == Expr::Kind::Handle ||
             expr.kind == Expr::Kind::Function)
      move(expr.a);
  }
}

} // namespace

SymbolId Program::intern(Symbol symbol) {
  const auto [found, isNew] = byKey_.try_emplace(symbol.key >> 1, symbols.size());
  if (isNew) {
    symbol.overrides.clear();
    symbols.push_back(std::move(symbol));
    definitions_.push_back(none);
  } else if (symbols[found->second].annotations.empty()) {
    symbols[found->second].annotations = std::move(symbol.annotations);
  }
  return found->second;
}

void Program::add(Unit unit) {
  std::vector<SymbolId> ids;
  for (const Symbol &symbol : unit.symbols)
    ids.push_back(intern(symbol));
  // One database may hold several programs, each with its own function of some name.
  for (const Function &function : unit.functions) {
    const FunctionId earlier = definitions_[ids[function.symbol]];
    if (earlier == none || function.where.file == none || function.implicit)
      continue;
    const Location home = functions[earlier].where;
    if (home.file != ids[function.where.file] && home.line != function.where.line) {
      Symbol own = unit.symbols[function.symbol];
      own.key = mixHash(own.key, unit.symbols[function.where.file].key);
      ids[function.symbol] = intern(std::move(own));
    }
  }
  for (const auto [symbol, id] : llvm::zip(unit.symbols, ids))
    if (symbols[id].overrides.empty())
      for (const SymbolId overridden : symbol.overrides)
        symbols[id].overrides.push_back(ids[overridden]);

  for (Function &function : unit.functions) {
    FunctionId &definition = definitions_[ids[function.symbol]];
    if (definition != none)
      continue;
    definition = functions.size();
    renumber(function, ids);
    functions.push_back(std::move(function));
  }
  llvm::move(unit.localFindings, std::back_inserter(localFindings));
}

FunctionId Program::addSynthetic(Function function, std::string name) {
  function.symbol = symbols.size();
  Symbol &symbol = symbols.emplace_back();
  symbol.kind = Symbol::Kind::Function;
  symbol.name = std::move(name);
  definitions_.push_back(functions.size());
  functions.push_back(std::move(function));
  return definitions_.back();
}

Place Program::place(Location where) const {
  return {where.file == none ? "" : symbols[where.file].name, where.line, where.column};
}

} // namespace mpilint
