// What ranks saw of their guards. They add it up in MPI_Finalize, and the helper judges the sum.
#pragma once

#include "runtime/record/Chunks.h"
#include "runtime/record/PathAreas.h"

#include <map>
#include <mpilint/Calls.h>
#include <mpilint/Guards.h>
#include <set>
#include <string>
#include <vector>

namespace mpilint::record {

/// Equal for operands that are equally far from changing the outcome, such as `i` and `last` in
/// loops that start from different numbers.
std::uint64_t distanceOf(const Compared &compared);

/// The operands that some ranks had at one collective.
struct Sample {
  struct Operands {
    std::int32_t rank = 0;
    Compared compared;
  };

  std::uint64_t collective = 0; ///< A hash of its communicator and number; 0 if they had several.
  std::uint32_t count = 0;
  /// The lowest ranks. If they agree, the last place is kept for a rank that does not.
  std::array<Operands, 4> ranks{};

  std::span<const Operands> kept() const { return std::span(ranks).first(count); }
  bool differs() const;
  void merge(const Sample &higher);
};

/// One guard going one way, at the collectives of one group of ranks.
struct Observation {
  struct Key {
    GuardId guard = 0;
    ComparisonId comparison = 0;
    std::uint64_t group = 0;
    std::uint32_t way = 0;
    /// It was closed before the collective, so what matters is the side that it left out.
    std::uint32_t wasPassed = 0;
    auto operator<=>(const Key &) const = default;
  };

  Key key;
  std::uint32_t members = 0;
  std::uint32_t ranks = 1;       ///< The members that saw it.
  std::uint64_t collectives = 0; ///< Sums of hashes, of one rank.
  std::uint64_t operands = 0;
  std::uint64_t rounds = 0; ///< Of a loop, at each collective.
  std::uint64_t firstRound = 0;
  bool roundsDiffer = false;
  bool firstRoundsDiffer = false;
  bool collectivesDiffer = false;
  bool operandsDiffer = false;
  bool hasSlept = false;     ///< So a rank may have missed collectives that the others saw.
  bool choseMembers = false; ///< The same test may have picked the communicator's members.
  Call call{};               ///< Of the first collective, as is the path.
  PathId path = 0;
  std::uint32_t families = 0; ///< A bit for each family of collective.
  Sample first;
  Sample last;

  void merge(const Observation &higher);
};

struct Observations {
  std::int32_t worldSize = 0;
  bool sawSmallerCommunicator = false;
  std::map<Observation::Key, Observation> byKey;
  std::map<PathId, std::vector<FrameWord>> paths;
  std::set<std::string> modules; ///< The files that hold guard tables.

  std::string encode() const;
  /// Takes what higher ranks have encoded.
  void merge(ByteView higher);
};

} // namespace mpilint::record
