// Summarises every function, callees first, links their facts, and finds out which sinks vary.
#pragma once

#include "clang-plugin/analysis/solve/Dependences.h"
#include "clang-plugin/analysis/summarize/Summarize.h"

#include <memory>

namespace mpilint {

class Solver : private SummarySource {
public:
  Solver(Program &program, const Project &project, Wanted wanted);

  void solve();

  /// Null while a recursive function has none yet.
  const Summary *summary(FunctionId function) const override { return summaries_[function].get(); }
  /// Empty if the sink's value is uniform, or the job ends before anyone waits.
  std::optional<Witness> witness(const Dependences::LinkedSink &linked) const;

  const PreparedProgram prepared;
  const Program &program = prepared.program;
  const Models &models = prepared.models;
  Paths paths;
  Trails trails;
  Dependences dependences{program, paths};
  std::vector<ConcurrentCall> concurrentCalls;
  /// Functions that were too large to check in full.
  std::vector<FunctionId> refused;

private:
  const Summary *summary(FunctionId function, const Context &context) override;
  std::unique_ptr<Summary> analyze(FunctionId function, SummaryId id, const Context &context,
                                   Purpose purpose);
  void draft(const std::vector<FunctionId> &cycle);
  void followStatuses();

  Wanted wanted_;
  std::vector<std::unique_ptr<Summary>> summaries_;
  std::vector<bool> isRecursive_;
  std::vector<bool> isSettled_;
  llvm::DenseMap<FunctionId, std::vector<std::pair<Context, std::unique_ptr<Summary>>>> special_;
  SummaryId nextSpecial_;
  unsigned specialDepth_ = 0;
  /// By callee: each caller, and what it does with the status.
  llvm::DenseMap<FunctionId, std::vector<std::pair<FunctionId, StatusFate>>> statusUses_;
  /// The worst that becomes of each function's status. PassesOn: it leaves the program.
  std::vector<StatusFate> statusFates_;
};

} // namespace mpilint
