// What the table of MPI calls, the project file and the annotations say of each symbol.
#pragma once

#include "clang-plugin/ir/Program.h"
#include "clang-plugin/project/Project.h"

#include <mpilint/Calls.h>

namespace mpilint {

class Models {
public:
  Models(const Program &program, const Project &project);

  /// Null for any other function.
  const CallInfo *mpiCall(SymbolId symbol) const { return at(symbol).call; }
  const FunctionModel *function(SymbolId symbol) const { return at(symbol).model; }
  ModelRole variable(SymbolId symbol) const { return at(symbol).role; }

  /// The invented global behind `FunctionModel::state`.
  SymbolId stateOf(const FunctionModel &model) const { return states_.lookup(model.state); }

  /// The symbol of `dynamicTypeField`, or `none`.
  SymbolId dynamicType = none;

private:
  struct Entry {
    const CallInfo *call = nullptr;
    const FunctionModel *model = nullptr;
    ModelRole role = ModelRole::None;
  };

  const Entry &at(SymbolId symbol) const {
    return symbol < entries_.size() ? entries_[symbol] : unknown_;
  }

  std::vector<Entry> entries_;
  Entry unknown_;
  llvm::StringMap<SymbolId> states_;
  std::deque<FunctionModel> annotated_;
};

} // namespace mpilint
