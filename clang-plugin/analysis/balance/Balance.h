// Compares the collectives that the two arms of each branch make, before they meet again.
#pragma once

#include "clang-plugin/analysis/facts/Facts.h"
#include "clang-plugin/analysis/values/Values.h"

#include <map>

namespace mpilint {

/// The collectives of one call, in the caller's terms.
struct Occurrence {
  BlockId block = none;
  std::uint32_t position = none;
  Collectives collectives;
  bool isCleanup = false;

  bool onlyReleases() const {
    return llvm::all_of(collectives.lanes, [](const Lane &lane) {
      return lane.assumes.includes(Assumption::Release);
    });
  }
  const Lane *laneOf(PathId comm) const {
    for (const Lane &lane : collectives.lanes)
      if (lane.comm == comm)
        return &lane;
    return nullptr;
  }
};

/// A branch whose condition must be uniform on `comm`.
struct Imbalance {
  BlockId block = none;
  PathId comm = none;
  /// The successor that makes no collective before the arms meet, or `none`.
  BlockId emptyArm = none;
  /// Whether the arms would match in a job of exactly two ranks.
  bool suitsTwoRanks = false;
  /// Whether both make the same kinds of collective, in loops or in callees whose order of
  /// collectives is not fixed.
  bool hasLikeSides = false;
  /// Where the collective is, and whether its communicator is picked from an array.
  BlockId callBlock = none;
  bool indexed = false;
  Sink sink;
};

class Balance {
public:
  /// `conditions` holds each branch's condition. Occurrences are in order.
  Balance(const Paths &paths, FunctionId id, const Function &function, const FlowGraph &flow,
          const std::vector<Occurrence> &occurrences, const Values &values,
          const std::vector<ValueId> &conditions, std::vector<bool> endsInOrder);

  std::vector<Imbalance> findImbalances();
  Collectives summarize();

  /// The branches whose other arm makes the same collectives as this block's. If one varies, each
  /// arm runs on its own ranks, and what varies in one may well be equal to what the other uses.
  llvm::ArrayRef<BlockId> counterparts(BlockId block) const { return counterparts_[block]; }
  /// What the branches from `first` on must let happen for `block` to run.
  Assumptions conditionsOf(BlockId block, BlockId first = 0) const;
  /// Whether the work outgrew its limit, so that some branches were left out.
  bool gaveUp() const { return budget_ < 0; }

private:
  /// For each block, from its start on. Empty where every path ends the job without a collective.
  using Sequences = std::vector<std::optional<Sequence>>;
  struct View {
    /// `none` for all communicators as one.
    PathId comm;
    Sequences from;
    /// For each block, its own collectives.
    std::vector<Sequence> own;
    /// For each block, how many earlier ones hold a collective.
    std::vector<std::uint32_t> countBefore;
  };
  struct Call {
    const Occurrence *occurrence;
    const Lane *lane;
    Assumptions assumes;
    Assumptions conditions;
  };
  struct Arm {
    llvm::SmallVector<Call, 4> calls;
    std::vector<BlockId> blocks;
    std::uint64_t kinds = 0;
    bool loops = false;
  };

  llvm::ArrayRef<Occurrence> occurrencesIn(BlockId block) const;
  /// Tells of a branch whether its condition is taken to be true, if either is assumed.
  using Outcomes = llvm::function_ref<std::optional<bool>(BlockId)>;
  View viewOf(PathId comm);
  void follow(View &view, Outcomes assumed);
  View assuming(const View &view, Outcomes assumed);
  std::optional<Sequence> along(const View &view, BlockId from, BlockId to) const;
  Arm scan(PathId comm, BlockId branch, BlockId start);
  /// How far other tests of the branch's variable make up for its imbalance.
  enum class Remedy : std::uint8_t { None, ForTwoRanks, Full };
  Remedy remedyByOtherTests(const View &view, BlockId branch);
  std::optional<bool> outcomeAt(BlockId branch, std::uint64_t variable, std::int64_t value) const;
  bool agreesInEachCase(const View &view, BlockId branch, const std::array<Arm, 2> &arms);
  void compareArms(const View &view, BlockId branch, std::vector<Imbalance> &found);
  void noteCounterparts(BlockId branch, const std::array<Arm, 2> &arms);
  enum class Premise : std::uint8_t { HasMemory, NothingFails, NothingThrows, IsMember };
  /// Whether the arms make the same collectives under a premise, which fixes these `outcomes`.
  bool agreesIf(Premise premise, Outcomes outcomes, const View &view, BlockId branch);
  Assumptions failuresBehind(const View &view, BlockId branch);
  std::optional<Imbalance> describe(PathId comm, BlockId branch,
                                    const std::array<Arm, 2> &arms) const;
  bool differsOnlyByThrowing(const View &view, BlockId branch);
  /// For a test of whether this rank is in `comm` at all: the outcome on those that are.
  std::optional<bool> outcomeOnMembers(BlockId branch, PathId comm) const;
  bool differsOnlyOnNonMembers(const View &view, BlockId branch);
  Site findExit(const Arm &arm) const;
  Site findThrowingCall(const Arm &arm) const;
  void compareArguments(BlockId branch, std::vector<Imbalance> &found);
  /// Returns whether they are all that lie before `stop`.
  bool collectLeading(BlockId start, BlockId stop, std::vector<Event> &events);
  bool isOnEveryPath(llvm::function_ref<bool(const Occurrence &)> counts) const;

  Lane summarizeLane(const View &view) const;
  Site siteOf(BlockId branch) const { return {id_, flow_[branch].end - 1}; }

  const Paths &paths_;
  FunctionId id_;
  const Function &function_;
  const FlowGraph &flow_;
  const std::vector<Occurrence> &occurrences_;
  const Values &values_;
  const std::vector<ValueId> &conditions_;
  std::vector<bool> endsInOrder_;
  std::vector<std::uint32_t> firstOccurrence_;
  /// The blocks that can run, the last first, without the end.
  std::vector<BlockId> backwards_;
  View all_;
  std::vector<View> lanes_;
  std::map<std::pair<PathId, Premise>, View> premised_;
  bool canFail_ = false;
  /// The branches that may ask whether this rank is in a communicator.
  std::vector<BlockId> membershipTests_;
  bool knowsEveryCommunicator_ = true;
  std::vector<llvm::SmallVector<BlockId, 2>> counterparts_;
  std::vector<std::uint32_t> scannedIn_;
  std::uint32_t scans_ = 0;
  /// A value that branches compare with constants.
  struct Variable {
    unsigned tests = 0;
    llvm::SmallVector<std::int64_t, 4> constants;
  };
  /// For each branch, the number of its variable.
  std::vector<std::uint64_t> variableOf_;
  std::map<std::uint64_t, Variable> variables_;
  /// By communicator, variable and its value: the collectives of the whole function.
  std::map<std::tuple<PathId, std::uint64_t, std::int64_t>, std::optional<Sequence>> cases_;
  std::int64_t budget_ = 50'000'000;
};

} // namespace mpilint
