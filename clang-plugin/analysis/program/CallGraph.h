// Who calls whom, the order in which to summarise, and where an exception can be caught.
#pragma once

#include "clang-plugin/analysis/program/Models.h"

namespace mpilint {

class CallGraph {
public:
  CallGraph(const Program &program, const Models &models);

  struct Component {
    std::vector<FunctionId> functions;
    bool recursive = false;
  };
  /// Callees come before their callers.
  const std::vector<Component> &components() const { return components_; }

  const std::vector<FunctionId> &callers(FunctionId function) const { return callers_[function]; }
  /// Marks every function that reaches a marked one.
  void markCallers(std::vector<bool> &marked) const;
  /// Whether an exception can leave this instruction, and the rank then carries on.
  bool unwinds(FunctionId function, const Instruction &instruction) const;

private:
  void findComponents();
  void followExceptions(const Models &models);

  const Program &program_;
  std::vector<std::vector<FunctionId>> callees_;
  std::vector<std::vector<FunctionId>> callers_;
  std::vector<Component> components_;
  std::vector<bool> throws_;
  std::vector<bool> caught_;
};

} // namespace mpilint
