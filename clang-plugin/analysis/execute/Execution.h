// The state of one function that runs on abstract values. The stage in this folder fills it, and
// the later stages read it.
#pragma once

#include "clang-plugin/analysis/balance/Balance.h"
#include "clang-plugin/analysis/execute/Task.h"
#include "clang-plugin/analysis/values/Memory.h"

namespace mpilint::execution {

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
/// A value that must be uniform, or that is stored. The rest is for one that a callee asks for.
struct Demand {
  ValueId value = none;
  Use use;
  SummaryId callee = none;
  Input input;
  /// Where we hold it.
  PathId place = none;
  std::uint32_t height = 0;
  Assumptions assumes;
  TrailId trail = none;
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
  /// What all that the callee needs must assume as well.
  Assumptions assumes;

  ValueId argument(std::optional<std::size_t> index) const {
    return index && *index < arguments.size() ? arguments[*index] : none;
  }
};

struct Execution {
  explicit Execution(const Task &task);

  Site site() const { return {id, position}; }
  std::uint64_t identityOf(SymbolId symbol) const { return prepared.identities.ofSymbol(symbol); }
  /// One that no other function uses, and one that no other instruction does.
  std::uint64_t ownNumber(std::uint64_t salt) const {
    return mixHash(identityOf(function.symbol), salt);
  }
  std::uint64_t uniqueNumber(std::uint64_t salt = 0) const {
    return mixHash(ownNumber(position), salt);
  }

  const PreparedProgram &prepared;
  SummarySource &callees;
  Paths &paths;
  Trails &trails;
  const FunctionId id;
  const Function &function;
  const Context context;
  const Purpose purpose;
  const bool observeBranches;
  const bool wantsDoubtful;
  FlowGraph flow;
  Values values;
  Memory memory;
  Summary summary;
  Facts facts;
  /// Whether the function stands for an indirect call.
  const bool isDispatcher;

  struct Local {
    /// A temporary that is set once, and so needs no place in the state.
    bool isRegister = false;
    bool escapes = false;
    std::uint32_t lastUse = 0;
    ValueId value = none;
  };
  std::vector<Local> locals;

  bool isFinalRun = false;
  /// The first run does not know what loops change, so from the first loop on it takes every side.
  bool trustsConstants = true;
  BlockId block = 0;
  std::uint32_t position = 0;
  /// From the first run: the paths written, and where each block's start in that list.
  std::vector<std::pair<PathId, bool>> firstWrites;
  std::vector<std::uint32_t> firstWriteOf;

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
    std::vector<std::pair<BlockId, Belief>> beliefs;
    /// What the function reduces or gathers, and the sizes over which its callees do.
    std::vector<ValueId> reduced;
    std::vector<ValueId> extents;
    /// For each array, the numbers of the loops' variables that have picked an element to store to.
    llvm::DenseSet<std::pair<PathId, std::uint64_t>> sweeps;
    /// The blocks in which a collective gives all ranks one value.
    std::vector<BlockId> agreeing;
    std::vector<Status> statuses;
    std::vector<PathId> serialObjects;
    /// For each block, the first value made in it.
    std::vector<ValueId> firstValues;
    BlockId lastBroadcast = none;
    /// Communicators that a loop splits, and may replace by the part for its next pass.
    std::vector<PathId> narrowed;
    std::vector<std::uint64_t> sentNumbers;
    bool sendsInLoop = false;
    bool receivesInLoop = false;
    /// The communicators in which it asks for the rank, each with its field or global, or `none`.
    std::vector<std::pair<PathId, SymbolId>> ranked;
    /// The entry paths that guard the collectives, or `none` for any other guard.
    std::vector<PathId> latches;
    State exitState;
  } trace;
  llvm::DenseMap<BlockId, ValueId> decisions;
  /// By the innermost branch with a counterpart, and the communicator.
  llvm::DenseMap<std::pair<BlockId, PathId>, std::uint32_t> counterparts;
  /// For each path, the nearest function that stores to it. See `Effect`.
  struct Writer {
    std::uint8_t depth = 0;
    std::uint8_t recordedNames = 0;
  };
  llvm::DenseMap<PathId, Writer> writers;
};

} // namespace mpilint::execution
