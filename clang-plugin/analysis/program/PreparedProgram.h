// A linked program, with what can be read from its code before any function is summarised.
#pragma once

#include "clang-plugin/analysis/program/CallGraph.h"
#include "clang-plugin/analysis/program/HandMade.h"
#include "clang-plugin/analysis/program/Identities.h"
#include "clang-plugin/analysis/program/RankVariables.h"

namespace mpilint {

struct PreparedProgram {
  /// Marks the error exits of `linked`, and resolves its indirect calls.
  PreparedProgram(Program &linked, const Project &project);

  /// For each function written in the source. See `findSerialFunctions`.
  const std::vector<bool> serial;
  const Program &program;
  const Models models;
  const CallGraph calls;
  const RankVariables rankVariables;
  const llvm::DenseMap<FunctionId, Family> handMade;
  const Identities identities;

  bool isSerial(FunctionId function) const { return function < serial.size() && serial[function]; }
};

} // namespace mpilint
