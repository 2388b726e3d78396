// Finds the fields, globals and parameters that hold nothing but a rank, or a number of ranks.
#pragma once

#include "clang-plugin/analysis/facts/Summary.h"
#include "clang-plugin/analysis/program/Models.h"

namespace mpilint {

/// Follows plain copies, without regard to order or to which object a field is in.
class RankVariables {
public:
  RankVariables(const Program &program, const Models &models);

  Meaning ofName(SymbolId name) const { return name == none ? Meaning::None : meaningOf(name); }
  Meaning ofLocal(FunctionId function, std::uint32_t local) const {
    return meaningOf(variable(function, local));
  }

private:
  /// A symbol; or a local variable, and after it what that points to.
  using Variable = std::uint32_t;
  enum Held : std::uint8_t { Rank = 1, Count = 2, Negative = 4, Other = 8 };
  struct Copy {
    Variable to;
    std::uint32_t next;
  };

  Variable variable(FunctionId function, std::uint32_t local) const {
    return firstLocal_[function] + (2 * local);
  }
  Variable variableAt(FunctionId function, ExprId place) const;
  Variable pointee(FunctionId function, ExprId pointer) const;
  void hold(Variable to, unsigned held);
  void copy(Variable from, Variable to);
  void store(FunctionId function, ExprId value, Variable to, unsigned ifNotNegative);
  void addCall(FunctionId function, const Instruction &call, std::vector<Variable> &given);
  Meaning meaningOf(Variable variable) const;

  const Program &program_;
  const Models &models_;
  std::vector<Variable> firstLocal_;
  std::vector<std::uint8_t> held_;
  /// For each variable, the head of its list in `copies_`.
  std::vector<std::uint32_t> firstCopy_;
  std::vector<Copy> copies_;
};

} // namespace mpilint
