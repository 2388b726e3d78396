// Summarises every function, callees first, and then finds out which of the sinks vary.
#pragma once

#include "clang-plugin/analysis/CallGraph.h"
#include "clang-plugin/analysis/Dependences.h"
#include "clang-plugin/analysis/RankVariables.h"
#include "clang-plugin/analysis/TellingNames.h"

#include <map>
#include <memory>

namespace mpilint {

/// A place where a value must be uniform.
struct Sink {
  enum class Kind : std::uint8_t {
    Branch,       ///< Its arms make different collectives.
    Dispatch,     ///< The targets of the call do.
    Sharing,      ///< One arm keeps alive an object whose destructor is collective.
    Argument,     ///< The call's `role` must agree.
    ArmArguments, ///< The arms make the same collective, with the two `arguments` as its `role`.
    InPlace,      ///< Every rank passes MPI_IN_PLACE where only the root may.
    Observed,     ///< Any branch, on request.
  };

  Kind kind = Kind::Branch;
  Site site;
  VertexId vertex = none;
  /// See `Dependences::doubtFrom`.
  VertexId excuse = none;
  float weight = 1;
  /// The field or global that holds the communicator, or `none`.
  SymbolId commName = none;
  /// The calls down to the collective, and those that the other arm makes in its place.
  TrailId chain = none;
  TrailId otherChain = none;
  /// The inner branches that have the last word.
  llvm::SmallVector<Site, 2> deciders;
  Role role = Role::Other;
  std::array<Known, 2> arguments;
  /// Whether the arm without the collective returns a status, and whether it reports first.
  bool returnsStatus = false;
  bool reportsError = false;
  /// Whether the arms differ only where one fails, in a program that often fails with a status.
  bool isFailure = false;
  /// Whether the branch compares the rank itself with something.
  bool testsRank = false;
  /// The field, global or unknown function that the branch's subject comes straight from.
  SymbolId origin = none;
  /// Whether ranks of both sides are known to be members of the communicator.
  bool includesOthers = false;
};

/// What a caller does with the status that a call returns.
struct StatusUse {
  enum class Kind : std::uint8_t { EndsJob, PassesOn, CarriesOn };

  FunctionId caller;
  Kind kind;
};

/// A blocking collective that a task or a thread reaches.
struct ConcurrentCall {
  Site site;
  TrailId chain = none;
  PathId comm = none;
  /// Whether the communicator is picked from an array.
  bool indexed = false;
  /// Whether the call starts one thread, and whether it stands in a loop.
  bool startsThread = false;
  bool inLoop = false;
};

class Solver {
public:
  Solver(Program &program, const Project &project, bool observeBranches);

  void solve();

  /// Null while a recursive function has none yet.
  const Summary *summary(FunctionId function) const { return summaries_[function].get(); }
  /// One that takes the context as given, as far as limits allow.
  const Summary *summary(FunctionId function, const Context &context);
  /// The name that says that a branch's condition varies, unless the program shows otherwise.
  TellingName tellingNameOf(const Sink &sink) const;
  /// From 0 to 1, how sure the finding is.
  float confidenceOf(const Sink &sink) const;

  const Program &program;
  const Models models;
  const CallGraph calls;
  const RankVariables rankVariables;
  const llvm::DenseMap<FunctionId, Family> handMade;
  const bool observeBranches;
  const float distantBranch;
  Paths paths;
  Trails trails;
  Dependences dependences{paths};
  std::vector<Sink> sinks;
  std::vector<ConcurrentCall> concurrentCalls;
  llvm::DenseMap<FunctionId, std::vector<StatusUse>> statusUses;
  std::vector<FunctionId> refused;

private:
  void draft(const std::vector<FunctionId> &cycle);
  void followStatuses();

  std::vector<std::unique_ptr<Summary>> summaries_;
  std::vector<bool> settled_;
  llvm::DenseMap<FunctionId, std::vector<std::pair<Context, std::unique_ptr<Summary>>>> special_;
  unsigned specialDepth_ = 0;
  /// The worst that becomes of each function's status. PassesOn: it leaves the program.
  std::vector<StatusUse::Kind> statusFates_;
};

} // namespace mpilint
