// The values of one function, as a graph from each value to those that it is computed from.
#pragma once

#include "clang-plugin/analysis/facts/Pool.h"
#include "clang-plugin/analysis/facts/Summary.h"
#include "clang-plugin/analysis/values/FlowGraph.h"

namespace mpilint {

using ValueId = std::uint32_t;

struct Value {
  /// Equal numbers mean equal values, and complementary ones opposite truth values.
  std::uint64_t number = 0;
  Known known;
  llvm::SmallVector<ValueId, 2> inputs;
  /// Set where the graph ends; its assumptions, trail and `uniformOn` hold for any value.
  bool isLeaf = false;
  Leaf leaf;
  /// What to tell the user of this value, if `step.site` is set.
  Step step;

  /// For a pointer into an array: the index, and that a store through it changes only a part.
  ValueId picker = none;
  bool pointsToMany = false;
  /// The same index, where it is a constant.
  std::uint32_t element = none;
  /// For what an array holds, if the last store was to a few known elements.
  struct Patch {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
    ValueId inside = none;
    ValueId outside = none;
  } patch;
  /// Whether a constant has been where a pointer that we do not follow could have changed it.
  bool mayBeStale = false;
  bool mayBeInPlace = false;
  /// Whether it is seen to be a difference, or a negative constant on some path.
  bool mayBeNegative = false;
  /// Whether it is new memory on some paths, and null on others.
  bool isNewOrNull = false;
  /// Whether a callee stores it in only some states of its objects, and else leaves what was there.
  bool isPossibleStore = false;
  /// Whether it is one of its inputs.
  bool isChoice = false;
  /// Where paths meet: how many of the first inputs they bring.
  std::uint32_t alternatives = 0;
  /// Whether it is a choice among constants, or the branches that make a choice.
  bool picksConstant = false;
  /// For a comparison with a constant: the other operand.
  ValueId subject = none;
  /// What makes it from its two inputs, if it is that simple.
  Operator op = Operator::Other;
  Meaning meaning = Meaning::None;
  /// For a variable that a loop changes: its value before the loop.
  ValueId start = none;
  /// Whether a branch picks among different targets, of which `known` holds only one.
  bool isOneOfSeveral = false;
  /// For a choice between communicators with the same members: what makes it.
  ValueId commChooser = none;
  /// See `Summary::latch`.
  bool isLatched = false;

  /// For the result of a collective that all ranks get alike: what this rank sent, and where.
  Agreement agreement = Agreement::None;
  ValueId sent = none;
  BlockId agreedIn = none;

  /// For what ends a loop: its blocks, within which all ranks still there are in step.
  BlockId loopBegin = none;
  BlockId loopEnd = 0;
  /// Whether it decides how often a counter grows, which is then data like any other.
  bool countsPasses = false;
  /// Whether it is a sum or a difference, on some path.
  bool accumulates = false;

  bool dependsOnRankAlone() const { return meaning >= Meaning::Rank && meaning <= Meaning::OfRank; }
};

/// Who asks what a value depends on.
struct Use {
  BlockId block = none;
  /// The communicator on which it must be uniform, if any.
  PathId comm = none;
  /// Whether a search that has reached its limit still follows what leads to a source.
  bool seeksFarSources = false;
};

class Values {
public:
  /// Without `explainsDoubtful`, the leaves that can only give doubtful findings get no trail.
  Values(Paths &paths, Trails &trails, bool explainsDoubtful)
      : paths_(paths), trails_(trails), explainsDoubtful_(explainsDoubtful) {}

  /// The reference lasts as long as the graph.
  Value &operator[](ValueId value) { return values_[value]; }
  const Value &operator[](ValueId value) const { return values_[value]; }

  ValueId size() const { return values_.size(); }

  ValueId add(std::uint64_t number, llvm::ArrayRef<ValueId> inputs = {});
  ValueId constant(std::int64_t value);
  ValueId pointerTo(PathId target);
  ValueId leaf(Leaf leaf, std::uint64_t number);
  /// The same value once more, so that the copy can be given a step or assumptions of its own.
  ValueId alias(ValueId value);
  ValueId assuming(ValueId value, Assumptions assumes);
  /// An index, as it acts on the element that it picks. It may be `none`.
  ValueId asPicker(ValueId index);
  /// The branches behind `chooser`, as they act on a counter.
  ValueId counting(ValueId chooser);
  /// Depends on both. Either may be `none`.
  ValueId mix(ValueId a, ValueId b);
  ValueId binary(Operator op, ValueId a, ValueId b);
  /// Any one of the choices, as `chooser` decides, which may be `none`.
  ValueId oneOf(llvm::ArrayRef<ValueId> choices, ValueId chooser, std::uint64_t number);

  /// Whether `value` is computed, in a few steps, from `part` or from one of the choices for it.
  bool isMadeFrom(ValueId value, ValueId part) const;
  bool growsFrom(ValueId value, ValueId before) const {
    return values_[value].accumulates && !values_[before].known.constant &&
           isMadeFrom(value, before);
  }
  /// Whether `value` is computed from `before` on every path, as in `x = 3 * x + 1`.
  bool isUpdateOf(ValueId value, ValueId before) const;
  /// The result of a reduction that `value` is computed from without a branch, or `none`.
  ValueId reductionIn(ValueId value) const;
  /// Gives `to` the standing of a collective's result if `from` has it.
  void inheritAgreement(ValueId to, ValueId from);

  /// What a condition compares with a constant, or else the whole condition.
  ValueId subjectOf(ValueId condition) const {
    return values_[condition].subject != none ? values_[condition].subject : condition;
  }
  /// For a test of whether its subject is zero: the outcome where it is.
  std::optional<bool> outcomeIfZero(ValueId condition) const;
  /// For a test that only a negative value can change: the outcome for all others.
  std::optional<bool> outcomeUnlessNegative(ValueId condition) const;
  struct Index {
    /// The numbers of the loops' variables that it is a formula of.
    llvm::SmallVector<std::uint64_t, 2> counters;
    /// What else it depends on, with the values at which those start; or `none`.
    ValueId rest = none;
  };
  Index readIndex(ValueId index);
  /// As another value plus a constant.
  std::pair<ValueId, std::int64_t> splitOffset(ValueId value) const;
  /// Call it when a loop's variable has got the inputs from the end of a pass.
  void updateAdvance(ValueId counter);
  /// What ends the loops in which `value` is summed up.
  llvm::SmallVector<ValueId, 4> extentsOf(ValueId value) const;
  /// The field, global or unknown function that the value is a copy from, or `none`.
  SymbolId originOf(ValueId value) const;
  /// Whether it is a constant or a new object, at least on some path.
  bool isAmongConstants(ValueId value) const;
  /// Whether it stands for one communicator on some paths, and for another or none on the rest.
  bool isPickedHandle(ValueId handle) const;
  /// Whether it is a rank's place in a grid of processes, at least on some path.
  bool isCoordinate(ValueId value) const;
  /// Whether the condition compares the rank with a bound, and so picks a range of ranks.
  bool picksRangeOfRanks(ValueId condition) const;
  /// Whether the condition gives each rank its share of something, as `i < n % size` does.
  bool dealsOutShares(ValueId condition) const;
  /// The two constants of which the value is one.
  std::optional<std::pair<Known, Known>> twoConstants(ValueId value) const;
  /// The number of the one value that this is a formula of. Adds the formula's constants.
  std::uint64_t variableOf(ValueId formula, llvm::SmallVectorImpl<std::int64_t> &constants) const;
  /// The formula's result where its variable has the given value.
  std::optional<std::int64_t> resultAt(ValueId formula, std::int64_t variable,
                                       unsigned depth = 0) const;

  /// The value is a split's colour, so it, and any condition that picked it, is uniform on `comm`.
  void markColour(ValueId value, PathId comm) { pendingColours_.emplace_back(value, comm); }
  void markColourNumber(std::uint64_t number, PathId comm) { colours_[keyOf(number)] = comm; }
  /// To be called once the graph is complete.
  std::vector<Colour> settleColours();
  struct Reduction {
    TrailId trail = none;
    Assumptions assumes;
    /// From here on the code has the reduced copy at hand; `none` if it has none.
    BlockId testedAfter = none;
  };
  void markReduced(ValueId value, Reduction reduction);

  /// Those that assume least. A source that assumes Truncated stands for any that are left out.
  Leaves leavesOf(ValueId value, Use use);

  static std::uint64_t keyOf(std::uint64_t number) { return std::min(number, ~number); }

private:
  struct Visit {
    ValueId value = none;
    std::uint32_t from = none;
    Assumptions assumes;
    PathId uniformOn = none;
    bool countsPasses = false;
    bool isCoordinate = false;
  };

  Visit visit(ValueId value, std::uint32_t from, Use use) const;
  ValueId original(ValueId value) const;
  /// How far a loop's variable is from its start: it depends on the steps, but not on the start.
  ValueId advanceOf(ValueId counter);
  ValueId compareWithRange(Operator op, ValueId a, ValueId b);
  ValueId cancelTerms(Operator op, ValueId a, ValueId b);
  ValueId simplify(Operator op, ValueId a, ValueId b);
  PathId commonTarget(PathId a, PathId b, std::uint64_t number);
  /// Whether some input, however far off, is a source beyond doubt. The graph must be complete.
  bool reachesSource(ValueId value);
  TrailId trailTo(std::uint32_t visit);

  Paths &paths_;
  Trails &trails_;
  llvm::DenseMap<ValueId, ValueId> advances_; ///< By the loop's variable.
  bool explainsDoubtful_;
  Pool<Value> values_;
  std::vector<std::pair<ValueId, PathId>> pendingColours_;
  llvm::DenseMap<std::uint64_t, PathId> colours_;
  llvm::DenseMap<std::uint64_t, Reduction> reduced_;
  std::vector<Visit> visits_;
  std::vector<std::uint32_t> seenIn_;
  std::vector<bool> reachesSource_;
  std::vector<TrailId> stepTrails_;
  std::uint32_t search_ = 0;
};

} // namespace mpilint
