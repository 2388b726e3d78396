// Links units into one program.
#include "clang-plugin/ir/Program.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>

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

bool computesTheSame(const Function &linked, Function other, const std::vector<SymbolId> &ids) {
  renumber(other, ids);
  return linked.exprs == other.exprs && linked.code.size() == other.code.size();
}

/// How many folders two paths share, from the root on, and one more for the same file.
std::ptrdiff_t sharedParts(llvm::StringRef a, llvm::StringRef b) {
  namespace path = llvm::sys::path;
  return std::distance(
      path::begin(a),
      std::mismatch(path::begin(a), path::end(a), path::begin(b), path::end(b)).first);
}

} // namespace

SymbolId Program::intern(Symbol symbol) {
  const auto [found, isNew] = byKey_.try_emplace(symbol.key >> 1, symbols.size());
  if (isNew) {
    symbol.overrides.clear();
    symbol.home = none;
    symbols.push_back(std::move(symbol));
    definitions_.push_back(none);
  } else if (symbols[found->second].annotations.empty()) {
    symbols[found->second].annotations = std::move(symbol.annotations);
  }
  return found->second;
}

SymbolId Program::homeOf(SymbolId symbol) const {
  return definitions_[symbol] != none ? functions[definitions_[symbol]].where.file
                                      : symbols[symbol].home;
}

SymbolId Program::addNamesake(SymbolId first, Symbol own, SymbolId home) {
  own.key = mixHash(own.key, symbols[home].key);
  const SymbolId id = intern(std::move(own));
  symbols[id].home = home;
  if (!llvm::is_contained(namesakes_[first], id))
    namesakes_[first].push_back(id);
  return id;
}

void Program::add(Unit unit) {
  std::vector<SymbolId> ids;
  for (const Symbol &symbol : unit.symbols)
    ids.push_back(intern(symbol));
  // One database may hold several programs, each with its own function or global of some name.
  for (auto [symbol, id] : llvm::zip(unit.symbols, ids))
    if (symbol.home != none && symbols[id].home == none)
      symbols[id].home = ids[symbol.home];
    else if (symbol.home != none && symbols[id].home != ids[symbol.home])
      id = addNamesake(id, symbol, ids[symbol.home]);
  for (const Function &function : unit.functions) {
    const FunctionId earlier = definitions_[ids[function.symbol]];
    if (earlier == none || function.where.file == none || function.implicit)
      continue;
    const Symbol &own = unit.symbols[function.symbol];
    const Location home = functions[earlier].where;
    const SymbolId file = ids[function.where.file];
    if (home.file != file && home.line != function.where.line) {
      ids[function.symbol] = addNamesake(ids[function.symbol], own, file);
    } else if (own.home != none && !computesTheSame(functions[earlier], function, ids)) {
      // Its file is built again, with other macros.
      Symbol variant = own;
      variant.key = mixHash(own.key, namesakes_[ids[function.symbol]].size() + 1);
      ids[function.symbol] = addNamesake(ids[function.symbol], std::move(variant), file);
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

void Program::chooseAmongNamesakes() {
  llvm::DenseMap<std::pair<SymbolId, SymbolId>, SymbolId> chosen;
  const auto nearest = [&](SymbolId first, SymbolId file) {
    const auto [found, isNew] = chosen.try_emplace({first, file}, first);
    const auto nearness = [&](SymbolId symbol) {
      return sharedParts(symbols[file].name, place({homeOf(symbol)}).file);
    };
    if (isNew)
      for (const SymbolId other : namesakes_[first])
        if (nearness(other) > nearness(found->second))
          found->second = other;
    return found->second;
  };
  for (Function &function : functions)
    if (function.where.file != none && !namesakes_.empty())
      for (Expr &expr : function.exprs)
        if ((expr.kind == Expr::Kind::Global || expr.kind == Expr::Kind::Function) &&
            namesakes_.contains(expr.a))
          expr.a = nearest(expr.a, function.where.file);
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
