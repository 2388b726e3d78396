// Links units into one program, with one copy of each inline function and template instance.
#pragma once

#include "clang-plugin/ir/Operands.h"

#include <llvm/ADT/DenseMap.h>

#include <deque>

namespace mpilint {

using FunctionId = std::uint32_t;

class Program {
public:
  /// Of two definitions in one place of a header, the first is kept.
  void add(Unit unit);

  /// Call it after the last `add`. Where several files define a name, a use in any other file gets
  /// the definition that is nearest in the tree of folders, and else the first.
  void chooseAmongNamesakes();

  /// Adds a function that no source holds, with a symbol of its own.
  FunctionId addSynthetic(Function function, std::string name);

  /// `none` if no unit defines it.
  FunctionId definition(SymbolId symbol) const { return definitions_[symbol]; }
  const std::string &nameOf(FunctionId function) const {
    return symbols[functions[function].symbol].name;
  }
  bool isMain(FunctionId function) const { return nameOf(function) == "main"; }
  Place place(Location where) const;

  std::vector<Symbol> symbols;
  std::deque<Function> functions;
  std::vector<Finding> localFindings;

private:
  SymbolId intern(Symbol symbol);
  SymbolId addNamesake(SymbolId first, Symbol own, SymbolId home);
  SymbolId homeOf(SymbolId symbol) const;

  llvm::DenseMap<std::uint64_t, SymbolId> byKey_;
  std::vector<FunctionId> definitions_;
  llvm::DenseMap<SymbolId, std::vector<SymbolId>> namesakes_; ///< By the first definition.
};

} // namespace mpilint
