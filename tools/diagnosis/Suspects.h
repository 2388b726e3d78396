// Finds the branch that sent two ranks different ways, from its counts or by ruling out the others.
#pragma once

#include "tools/diagnosis/PathPair.h"

namespace mpilint::diagnosis {

/// A branch of the source.
struct Suspect {
  const SiteTable *table = nullptr;
  const SiteTable::Routine *routine = nullptr;
  const SiteTable::Branch *branch = nullptr;
  std::size_t level = 0; ///< Of the step that it guards, if it guards one.

  [[nodiscard]] std::uint32_t index() const { return branch - routine->branches.data(); }
  [[nodiscard]] BranchId id() const { return routine->firstBranch + index(); }
  [[nodiscard]] bool has(unsigned flags) const { return (branch->flags & flags) != 0; }
};

struct Blame {
  /// The strongest first.
  enum class Evidence : std::uint8_t {
    Left,      ///< Only `side` took its way to an exception or an error routine.
    Diverged,  ///< Its counts differ as those of a uniform branch cannot, or the calls are in its
               ///< arms.
    Guards,    ///< The other side has passed the call, and nothing else can have turned it away.
    Orders,    ///< It is the loop around an indirect call that reached different functions.
    Argument,  ///< It chooses an argument, and its outcomes divide the ranks as the calls do.
    Coincides, ///< No other branch near the calls divides the ranks as they do.
  };

  Evidence evidence{};
  unsigned side = 0;             ///< The one whose call depends on it.
  std::vector<Suspect> suspects; ///< More than one if any may be it; the nearest to the call first.
  bool inArms = false;           ///< The two calls are in its two arms.
};

enum class Counts : std::uint8_t {
  Unknown,
  Equal,
  Ahead,   ///< One rank's outcomes could be a prefix of the other's.
  Opposed, ///< Each rank took some way more often than the other.
};

Counts compareCounts(const Suspect &suspect, const Trail *one, const Trail *other);

/// Whether it was evaluated after the last collective that the ranks reached by one path.
bool isRecent(const Trail *trail, const BranchCount *count);

/// Whether the trail may lack the branch because it slept, and not because it never ran.
bool isLost(const Suspect &suspect, const Trail &trail);

/// The branches of a trail that the tables know, the latest first.
std::vector<Suspect> countedBranches(const Trail *trail, const SiteTables &tables);

/// `waits` tells for each side whether it waits for the other, so that its call is one that was
/// missed. With `haveSwapped`, the two are known to have gone on to each other's calls.
std::optional<Blame> findBlame(const PathPair &pair, std::array<bool, 2> waits, bool haveSwapped,
                               const SiteTables &tables);

} // namespace mpilint::diagnosis
