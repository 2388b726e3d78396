// Runs one function on abstract values, to give its summary and its part of the dependence graph.
//
// Blocks are run once each, in order, and their states merged where paths meet. A function with a
// loop is run twice: the first run only learns what each loop writes.
#pragma once

#include "clang-plugin/analysis/Balance.h"
#include "clang-plugin/analysis/Memory.h"
#include "clang-plugin/analysis/Solver.h"

namespace mpilint {

class Interpreter {
public:
  enum Purpose : std::uint8_t {
    Draft,   ///< Only the summary is wanted.
    General, ///< For any caller.
    Special, ///< For callers with the given context.
  };

  Interpreter(Solver &solver, FunctionId id, Context context, Purpose purpose);
  std::unique_ptr<Summary> run();

private:
  /// Where values that differ by path meet; it depends on the branches that chose the path.
  struct Gate {
    ValueId value;
    BlockId block;
    /// For each way in, the block that it comes from and which of the values it brings.
    std::vector<std::pair<BlockId, std::uint32_t>> ways;
  };
  struct Carried {
    PathId path;
    ValueId value;
    ValueId loopExit;
  };
  struct Arrival {
    BlockId from;
    State state;
    bool isFailing = false;
  };
  /// A value that feeds a vertex of the dependence graph.
  struct Demand {
    ValueId value;
    Use use;
    VertexId vertex;
    std::uint32_t height = 0;
    float weight = 1;
    TrailId trail = none;
    VertexId excuse = none;
  };
  struct PendingSink {
    Sink sink;
    ValueId value;
    Use use;
  };
  struct Status {
    FunctionId callee;
    std::uint64_t number;
  };
  struct CallFrame {
    const Instruction &call;
    ValueId object = none;
    llvm::SmallVector<ValueId, 8> arguments;
    llvm::DenseMap<PathId, Reference> places;

    ValueId argument(std::optional<std::size_t> index) const {
      return index && *index < arguments.size() ? arguments[*index] : none;
    }
  };

  // Interpreter.cpp: instructions and expressions.
  Meaning meaningOf(const Path &path) const;
  void classifyLocals();
  void runBlocks(BlockId end);
  void runBlock();
  bool isEndOfMain() const;
  void leaveBlock(const Instruction &last, bool returns);
  void execute(const Instruction &instruction);
  void assign(ExprId place, ValueId value);
  ValueId evaluate(ExprId id);
  ValueId loadPlace(ExprId id);
  Reference locate(ExprId id);
  Reference locateStore(ExprId id);
  Reference deref(ValueId pointer);
  ValueId addressOf(Reference place);
  ValueId noted(ValueId value, Step::Kind kind);
  ValueId source(Step::Kind kind, PathId comm, float weight, SymbolId symbol = none);
  Site site() const { return {id_, position_}; }
  std::uint64_t uniqueNumber(std::uint64_t salt = 0) const {
    return mixHash(mixHash(id_, position_), salt);
  }

  // Joins.cpp: where paths meet.
  void send(BlockId to, State state);
  bool failsOnEdge(BlockId from, BlockId to) const;
  void mergeArrivals();
  void mergeStates(std::vector<Arrival> arrivals);
  Slot mergeSlots(PathId path, llvm::ArrayRef<Arrival> arrivals);
  ValueId mergeValues(llvm::ArrayRef<std::pair<BlockId, ValueId>> ways, std::uint64_t number);
  ValueId agreedChoice(llvm::ArrayRef<std::pair<BlockId, ValueId>> ways);
  /// Whether the branch that this block ends, or is an arm of, tests a remainder.
  bool isSchedule(BlockId earlier) const;
  bool isLive(PathId path) const;
  void enterLoop();
  void closeLoop(BlockId head);
  void connectGates();
  ValueId decision(BlockId branch);

  // Calls.cpp: what a call reaches.
  /// Returns whether the call returns.
  bool executeCall(const Instruction &call);
  const Summary *chooseSummary(FunctionId callee, CallFrame &frame);
  void steerBy(ValueId value);
  /// Whether the call is given MPI_COMM_SELF, or an object that was made with it.
  bool isSerial(const CallFrame &frame) const;
  void noteSerialOutputs(const CallFrame &frame);
  bool isInSerialObject(PathId path) const;
  void executeShare(const Instruction &share);

  // Summaries.cpp: calls of functions that have a body.
  void applySummary(const Summary &summary, CallFrame &frame);
  void applyEffects(const Summary &summary, CallFrame &frame);
  void applyDemands(const Summary &summary, CallFrame &frame);
  Collectives mapCollectives(const Collectives &theirs, CallFrame &frame);
  void noteConcurrent(const Collectives &collectives, bool startsThread);
  Reference mapPlace(PathId path, CallFrame &frame);
  ValueId mapValue(PathId path, CallFrame &frame);
  /// `none` for a communicator on which no rank can wait for another.
  PathId mapCommunicator(PathId comm, CallFrame &frame);
  ValueId mapLeaves(const Leaves &leaves, std::uint64_t number, CallFrame &frame);
  ValueId mapOutcome(const Outcome &outcome, CallFrame &frame);
  void addOccurrence(Collectives collectives, const Instruction &call);

  // MpiCalls.cpp
  void executeMpi(const CallInfo &info, CallFrame &frame);
  bool isInterRoot(ValueId root) const;
  void recordCollective(const CallInfo &info, PathId comm, bool indexed, CallFrame &frame);
  void requireArguments(const CallInfo &info, PathId comm, TrailId chain, CallFrame &frame);
  void writeOutputs(const CallInfo &info, PathId comm, CallFrame &frame);
  void writeReceived(const CallInfo &info, PathId comm, ValueId buffer, CallFrame &frame);
  ValueId newCommunicator(const CallInfo &info, PathId parent, Reference handle, CallFrame &frame);
  void addEvent(Event event, Lane lane, const Instruction &call);
  void require(ValueId value, PathId comm, Role role, TrailId chain);
  void believeLocal(ValueId value, TrailId trail, bool hasReducedCopy);
  ValueId uniformOn(PathId comm, std::uint64_t number, float weight = 1);
  void storeAgreed(Reference to, Slot slot);
  PathId communicatorOf(ValueId handle);
  bool canWaitOn(PathId comm) const;
  bool mayBeSubgroup(PathId comm) const;
  Known knownArgument(ValueId value) const;
  /// The roles of the count and the type that every rank must pass alike, if there are any.
  std::optional<std::pair<Role, Role>> uniformBlock(const CallInfo &info,
                                                    const CallFrame &frame) const;

  // ExternalCalls.cpp: models, the standard library and unknown functions.
  bool executeModel(const FunctionModel &model, SymbolId callee, CallFrame &frame);
  void executeHandMade(Family family, CallFrame &frame);
  void startThread(ValueId body, llvm::ArrayRef<ValueId> arguments, const Instruction &call);
  void executeStandard(const Symbol &callee, CallFrame &frame);
  void executeUnknown(SymbolId callee, CallFrame &frame);
  ValueId digestOf(ValueId argument);
  void setResult(const Instruction &call, ValueId value);

  // Exports.cpp: the summary.
  void exportEffects();
  void steerExits();
  void exportLatch();
  /// Weighs the entry values that the function goes on to replace by the result of a reduction.
  void weighReplacedEntries(float weight);
  Outcome outcomeOf(ValueId value);
  bool isVisible(PathId path) const;
  void exportCollectives(Balance &balance);

  // Imbalances.cpp: branches whose arms differ.
  void addImbalances(Balance &balance);
  /// What a branch compares with a constant, or else its whole condition.
  ValueId subjectOf(BlockId branch) const;
  bool isImpliedByReduction(BlockId branch) const;
  bool messageCrossesCollective() const;
  bool isStaggered(const Imbalance &loop, llvm::ArrayRef<Imbalance> all) const;
  bool returnsStatus(BlockId arm, BlockId branch, bool *reports = nullptr) const;
  void recordStatusUses();

  // Demands.cpp: the dependence graph.
  VertexId excuseFor(Use use, const Balance *balance);
  void connectDemands(const Balance *balance);
  void recordStores();
  void recordRankStore(const Slot &rank);
  void recordStore(PathId path, ValueId value, std::uint8_t recordedNames);
  void addSink(Sink sink, ValueId value, Use use);
  llvm::SmallVector<Dependences::Edge, 4> edgesOf(const Demand &demand, PathId ownCell = none);
  float relevance(const Leaf &leaf, PathId comm) const;
  VertexId inputFor(PathId path, PathId comm, std::uint32_t height);
  void addFallbacks();
  SymbolId nameOfCommunicator(PathId comm) const;

  Solver &solver_;
  Paths &paths_;
  Trails &trails_;
  const FunctionId id_;
  const Function &function_;
  const Context context_;
  const Purpose purpose_;
  FlowGraph flow_;
  Values values_;
  Memory memory_;
  std::unique_ptr<Summary> summary_ = std::make_unique<Summary>();
  /// For a function that stands for an indirect call, how many targets it has; else 0.
  unsigned targetCount_ = 0;

  struct Local {
    /// A temporary that is set once, and so needs no place in the state.
    bool isRegister = false;
    bool escapes = false;
    std::uint32_t lastUse = 0;
    ValueId value = none;
  };
  std::vector<Local> locals_;

  bool isFinalRun_ = false;
  BlockId block_ = 0;
  std::uint32_t position_ = 0;
  /// From the first run: the paths written, and where each block's start in that list.
  std::vector<std::pair<PathId, bool>> firstWrites_;
  std::vector<std::uint32_t> firstWriteOf_;

  /// What a run finds. The first run's is dropped.
  struct Trace {
    std::vector<std::vector<Arrival>> arrivals;
    std::vector<ValueId> conditions;
    std::vector<ValueId> results;
    std::vector<bool> endsInOrder;
    std::vector<Gate> gates;
    std::size_t firstGateOfBlock = 0;
    llvm::DenseMap<BlockId, std::vector<Carried>> carried;
    std::vector<Occurrence> occurrences;
    std::vector<Demand> demands;
    std::vector<PendingSink> sinks;
    std::vector<std::pair<BlockId, Forwarded>> forwarded;
    std::vector<Status> statuses;
    std::vector<PathId> serialObjects;
    /// For each block, the first value made in it.
    std::vector<ValueId> firstValues;
    BlockId lastBroadcast = none;
    /// Communicators that a loop splits, and may replace by the part for its next pass.
    std::vector<PathId> narrowed;
    std::vector<std::uint64_t> sentNumbers;
    /// The entry paths that guard the collectives, or `none` for any other guard.
    std::vector<PathId> latches;
    State exitState;
  } trace_;
  llvm::DenseMap<BlockId, ValueId> decisions_;
  /// By the innermost branch with a counterpart, and the communicator.
  llvm::DenseMap<std::pair<BlockId, PathId>, VertexId> excuses_;
  /// For each path, the nearest function that stores to it. See `Effect`.
  struct Writer {
    std::uint8_t depth = 0;
    std::uint8_t recordedNames = 0;
  };
  llvm::DenseMap<PathId, Writer> writers_;
};

} // namespace mpilint
