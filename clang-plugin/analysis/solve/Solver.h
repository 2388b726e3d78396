// Summarises every function, callees first, links their facts, and finds out which sinks vary.
#pragma once

#include "clang-plugin/analysis/solve/Dependences.h"
#include "clang-plugin/analysis/solve/Summaries.h"

namespace mpilint {

class Solver {
public:
  /// The cache must outlive the solver, and have been filled under the same models.
  Solver(Program &program, const Project &project, Wanted wanted, RecordCache &cache);

  void solve();

  /// Empty if the sink's value is uniform, or the job ends before anyone waits.
  std::optional<Witness> witness(const Dependences::LinkedSink &linked) const;

  const PreparedProgram prepared;
  const Program &program = prepared.program;
  const Models &models = prepared.models;
  Paths paths{prepared.identities.ofSymbols()};
  Summaries summaries;
  Dependences dependences;
  std::vector<ConcurrentCall> concurrentCalls;
  /// Functions that were too large to check in full.
  std::vector<FunctionId> refused;

private:
  void link(FunctionId function, Purpose purpose, const Summary &summary, Facts facts);
  void draft(const std::vector<FunctionId> &cycle);
  void followStatuses();

  std::vector<bool> isRecursive_;
  /// By callee: each caller, and what it does with the status.
  llvm::DenseMap<FunctionId, std::vector<std::pair<FunctionId, StatusFate>>> statusUses_;
  /// The worst that becomes of each function's status. PassesOn: it leaves the program.
  std::vector<StatusFate> statusFates_;
};

} // namespace mpilint
