// Links units into one program, with one copy of each inline function and template instance.
#pragma once

#include "clang-plugin/ir/Ir.h"

#include <llvm/ADT/DenseMap.h>

#include <deque>

namespace mpilint {

using FunctionId = std::uint32_t;

/// The global or the field that a place names, or `none`.
inline SymbolId nameOf(const Expr &place) {
  return place.kind == Expr::Kind::Global  ? place.a
         : place.kind == Expr::Kind::Field ? place.b
                                           : none;
}

class Program {
public:
  /// Add units one at a time, and in a fixed order: the findings may depend on it.
  void add(Unit unit);

  /// Adds a function that no source holds, with a symbol of its own.
  FunctionId addSynthetic(Function function, std::string name);

  /// `none` if no unit defines it.
  FunctionId definition(SymbolId symbol) const { return definitions_[symbol]; }
  const std::string &nameOf(FunctionId function) const {
    return symbols[functions[function].symbol].name;
  }
  Place place(Location where) const;

  std::vector<Symbol> symbols;
  std::deque<Function> functions;
  std::vector<Finding> localFindings;

private:
  SymbolId intern(Symbol symbol);

  llvm::DenseMap<std::uint64_t, SymbolId> byKey_;
  std::vector<FunctionId> definitions_;
};

} // namespace mpilint
