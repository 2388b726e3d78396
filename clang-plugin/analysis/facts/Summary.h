// All that a caller needs to know of a function. Paths in it are relative to the function's own
// parameters, and each call maps them to its arguments.
#pragma once

#include "clang-plugin/analysis/facts/Assumptions.h"
#include "clang-plugin/analysis/facts/Sequence.h"
#include "clang-plugin/analysis/facts/Trails.h"

#include <llvm/ADT/SmallVector.h>
#include <mpilint/Calls.h>

#include <array>

namespace mpilint {

/// In the whole program, that of a function's general summary is the function's own. While one
/// function is analysed, it counts the summaries that this function has asked for.
using SummaryId = std::uint32_t;

/// One thing that a value depends on.
struct Leaf {
  enum class Kind : std::uint8_t {
    Entry,      ///< What `path` held when the function was called.
    Cell,       ///< Whatever is stored in the field of `path`, in any object.
    Source,     ///< Differs among the ranks of communicator `path`, which may be `none`.
    Membership, ///< Differs between the members of `uniformOn` and the other ranks.
  };

  Kind kind = Kind::Source;
  PathId path = none;
  /// A communicator on which the value is uniform all the same.
  PathId uniformOn = none;
  Assumptions assumes;
  TrailId trail = none;
  /// Whether it acts as a rank that is divided by a variable: a place in a grid of processes.
  bool isCoordinate = false;
};
using Leaves = llvm::SmallVector<Leaf, 0>;

/// A value, as far as it is known outside the function that holds it.
struct Known {
  std::optional<std::int64_t> constant;
  /// What it points to, or stands for.
  PathId target = none;
  /// If set, it is exactly what this path held on entry.
  PathId entry = none;

  bool operator==(const Known &) const = default;
};

enum class Agreement : std::uint8_t { None, Broadcast, Reduction };

/// What MPI or an allocation has said that a value is. OfRank: a test or a simple formula of it.
enum class Meaning : std::uint8_t { None, Rank, RankOrNone, OfRank, RankCount, NewObject };

struct Outcome {
  Known known;
  std::uint64_t number = 0;
  Leaves leaves;
  /// For a pointer into an array: what picks the element.
  Leaves picker;
  bool pointsToMany = false;
  bool isOneOfSeveral = false;
  bool accumulates = false;
  bool mayBeNegative = false;
  bool isNewOrNull = false;
  Meaning meaning = Meaning::None;
  Agreement agreement = Agreement::None;
};

/// What a function leaves at a path. `rest` and `like` are as in a `Slot`.
struct Effect {
  PathId path = none;
  Outcome value;
  bool hasRest = false;
  Leaves rest;
  PathId like = none;
  std::uint8_t recordedNames = 0;
  /// See `Value::isPossibleStore`.
  bool isPossible = false;
  /// How many calls further down the store is.
  std::uint8_t depth = 0;
};

/// The arguments that the two arms of a branch must pass alike, in this order.
inline constexpr Role comparedRoles[] = {Role::Root, Role::Op, Role::Count, Role::Type};

/// One collective call.
struct Event {
  static std::uint64_t kindOf(Call base) { return static_cast<std::uint64_t>(base) + 1; }

  /// Equal for calls that match each other.
  std::uint64_t kind = 0;
  PathId comm = none;
  /// The calls that lead to it, and then the call itself.
  TrailId chain = none;
  bool blocks = true;
  bool isReduction = false;
  std::array<Known, std::size(comparedRoles)> arguments;
  /// For an argument that a branch picks from two constants, the second.
  std::array<Known, std::size(comparedRoles)> alternatives{};
};

/// The collectives on one communicator.
struct Lane {
  PathId comm = none;
  Sequence sequence;
  /// The chain of calls to the one that assumes least.
  TrailId chain = none;
  Assumptions assumes;
  /// One bit for each kind of collective, by hash.
  std::uint64_t kinds = 0;
  bool loops = false;
  /// Whether the communicator is one of an array.
  bool indexed = false;
  bool waits = true;

  /// Takes in a lane that has turned out to be on the same communicator.
  void absorb(const Lane &other) {
    sequence = sequence.then(other.sequence);
    if (other.assumes < assumes) {
      assumes = other.assumes;
      chain = other.chain;
    }
    kinds |= other.kinds;
    loops |= other.loops;
    waits |= other.waits;
  }
};

struct Collectives {
  llvm::SmallVector<Lane, 1> lanes;
  /// Of all lanes together, for when two paths may name one communicator.
  Sequence sequence;
  /// The first few, as far as every path makes the same; and whether those are all.
  std::vector<Event> leading;
  bool leadingIsAll = true;
  bool always = false;
};

/// An entry value that something in the function, or below it, depends on.
struct Input {
  PathId path = none;
  /// On which it must be uniform.
  PathId comm = none;
  /// The number of calls between this function and the use.
  std::uint32_t height = 0;
  /// What it takes to read the field's cell in place of asking the callers.
  Assumptions ifMerged;
  /// Whether only doubtful findings can come of it.
  bool isInDoubt = false;
};

/// The value with this number, or at this entry path, is uniform on `comm`.
struct Colour {
  std::uint64_t number = 0;
  PathId entry = none;
  PathId comm = none;
};

/// An entry value that the function reduces or gathers.
struct Belief {
  PathId entry = none;
  /// The operation, which may be a parameter. Empty for a gather.
  std::optional<Known> operation;
  TrailId trail = none;
};

/// A parameter that a wrapper hands on as an argument that must agree.
struct Forwarded {
  PathId entry = none;
  PathId comm = none;
  Role role = Role::Other;
  TrailId chain = none;
  Assumptions assumes;
};

struct Summary {
  SummaryId id = none;
  bool returns = true;
  /// Of one that does not return: whether it exits with status 0.
  bool endsInOrder = false;
  /// Of an indirect call: whether its targets differ in their collectives.
  bool targetsDiffer = false;
  /// Whether some ranks may return a status in place of making a collective.
  bool returnsStatus = false;
  /// A flag or a cache that the first call sets, so that later ones make no collective.
  PathId latch = none;
  std::vector<Effect> effects;
  Collectives collectives;
  std::vector<Input> inputs;
  std::vector<Forwarded> forwarded;
  std::vector<Colour> colours;
  std::vector<Belief> beliefs;
  /// Parameters that end a loop whose result it reduces.
  std::vector<PathId> extents;
  /// What decides whether it throws.
  Leaves throwCondition;
  /// Entry values for which, once known, a summary of their own says more.
  std::vector<PathId> steering;
};

/// Known entry values. One that is known only as itself is a handle to a parallel file.
using Context = std::vector<std::pair<PathId, Known>>;

} // namespace mpilint
