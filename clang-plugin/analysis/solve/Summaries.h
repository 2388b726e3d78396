// Gets the record for each function and context: an earlier one that still holds, or a new one.
// Both are read back from their bytes, so a check with a cache is the same as one without.
#pragma once

#include "clang-plugin/analysis/store/Record.h"
#include "clang-plugin/analysis/store/RecordCache.h"
#include "clang-plugin/analysis/summarize/Summarize.h"

#include <functional>

namespace mpilint {

class Summaries {
public:
  /// Is given the outline of each summary that is no draft, and the facts that came with it.
  using Linker = std::function<void(FunctionId, Purpose, const Summary &, Facts)>;

  /// What it hands out refers to `paths`.
  Summaries(const PreparedProgram &prepared, Paths &paths, Wanted wanted, RecordCache &cache,
            Linker linker);

  /// Makes the summary for any caller, or a draft of it, from those that are there by now.
  void update(FunctionId function, Purpose purpose);

  Summary of(FunctionId function, Record::Part part = Record::Part::Outline) const;

  void appendSteps(TrailId trail, std::vector<Step> &steps) const;
  Step lastStep(TrailId trail) const;

private:
  using RunId = std::uint32_t;

  /// One analysis of one function.
  struct Run {
    FunctionId function;
    SummaryId id;
    Record record;
    /// For each of its questions.
    std::vector<RunId> answers;
    TrailId firstTrail = 0;
  };
  class Callees;

  /// `none` where a recursive function has no summary yet, or a limit is reached.
  RunId answer(FunctionId function, std::string_view context);
  std::uint64_t hashOf(RunId run) const {
    return run == none ? 0 : runs_[run].record.summaryHash();
  }
  bool stillHolds(Run &run);
  RunId analyze(FunctionId function, SummaryId id, std::string_view context, Purpose purpose);
  Summary read(const Run &run, Record::Part part) const;
  /// A step, or a join of two trails.
  Trails::Link linkOf(TrailId trail) const;

  const PreparedProgram &prepared_;
  const Tables tables_;
  const Wanted wanted_;
  RecordCache &cache_;
  const Linker linker_;

  std::deque<Run> runs_;
  std::vector<RunId> latest_;
  std::vector<bool> isSettled_;
  /// By function and the hash of the context.
  llvm::DenseMap<std::pair<FunctionId, std::uint64_t>, RunId> special_;
  SummaryId nextSpecial_;
  unsigned specialDepth_ = 0;
  /// Chains of calls share their tails, which may be long.
  mutable llvm::DenseMap<TrailId, Step> lastSteps_;
};

} // namespace mpilint
