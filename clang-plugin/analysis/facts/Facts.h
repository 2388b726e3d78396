// What one function adds to the whole program's graph. Linking joins the facts of all functions.
#pragma once

#include "clang-plugin/analysis/facts/Summary.h"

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
  PathId comm = none;
  Assumptions assumes;
  /// The calls down to the collective, and those that the other arm makes in its place.
  TrailId chain = none;
  TrailId otherChain = none;
  /// The inner branches that have the last word.
  llvm::SmallVector<Site, 2> deciders;
  /// The `return`, `goto`, `break`, `continue`, `throw` or call that leads past the collective.
  Site exit;
  Role role = Role::Other;
  std::array<Known, 2> arguments;
  /// Whether the arm without the collective returns a status, and whether it reports first.
  bool returnsStatus = false;
  bool reportsError = false;
  /// The field, global or unknown function that the branch's subject comes straight from.
  SymbolId origin = none;
};

/// One thing that a value depends on, as seen from outside its function.
struct Origin {
  enum class Kind : std::uint8_t {
    Source,      ///< Differs among the ranks of communicator `path`, which may be `none`.
    Input,       ///< What the function's callers give it at `path`.
    Cell,        ///< What any function stores in cell `path`.
    CellIfCut,   ///< The same, if some summary has left out a store to it.
    CellIfShare, ///< The same, if it holds each rank's share.
  };

  Kind kind = Kind::Source;
  PathId path = none;
  /// On which the value must be uniform, or `none` for one that is stored.
  PathId comm = none;
  Assumptions assumes;
  TrailId trail = none;
  /// See `Leaf::isCoordinate`.
  bool isCoordinate = false;
};
using Origins = std::vector<Origin>;

/// What a caller does with the status that a call returns, from the best to the worst.
enum class StatusFate : std::uint8_t { EndsJob, PassesOn, CarriesOn };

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

struct Facts {
  struct Requirement {
    Sink sink;
    Origins origins;
    /// A position in `counterparts`, or `none`.
    std::uint32_t counterpart = none;
  };
  /// A value for an input of a callee.
  struct Passed {
    SummaryId callee = none;
    /// As in `Input`.
    PathId path = none;
    PathId comm = none;
    Origins origins;
    std::uint32_t counterpart = none;
  };
  struct Store {
    PathId cell = none;
    /// Whether the function names the field itself, and does not leave that to a callee.
    bool isOwn = false;
    Origins origins;
    /// Whether the code counts up in it, or sums it over the ranks.
    bool isCount = false;
  };
  /// A field or a global that is given a communicator of this kind, or an object on one. A
  /// whole grid of processes counts as World.
  struct Holder {
    SymbolId name = none;
    Group::Kind kind = Group::Kind::Self;
  };

  std::vector<Requirement> requirements;
  std::vector<Passed> passed;
  std::vector<Store> stores;
  /// The conditions of outer branches whose arms make the same collectives. If one varies, each arm
  /// runs on its own ranks, and what varies in one may be equal to what the other uses.
  std::vector<Origins> counterparts;
  std::vector<Holder> holders;
  /// Fields that hold, in some object, a communicator of one rank.
  std::vector<SymbolId> mixed;
  /// Fields and globals that hold a row, a column or a plane of a grid of processes.
  std::vector<SymbolId> gridParts;
  /// Those that hold a rank's place in such a grid.
  std::vector<SymbolId> coordinates;
  /// Cells that a broadcast or a reduction fills, and cells that get a rank.
  std::vector<PathId> agreed;
  std::vector<PathId> ranks;
  /// Cells that are summed over the ranks, or that end a loop whose result is reduced.
  std::vector<PathId> extents;
  /// The first field or global holds the rank in the communicator of the second.
  std::vector<std::pair<SymbolId, SymbolId>> ranksIn;
  /// Fields and globals that the function writes, but that its summary leaves out.
  std::vector<SymbolId> cut;
  std::vector<std::pair<FunctionId, StatusFate>> statuses;
  std::vector<ConcurrentCall> concurrentCalls;
  /// Whether the work outgrew its limit, so that some branches were left out.
  bool gaveUp = false;
};

} // namespace mpilint
