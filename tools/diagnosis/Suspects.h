// Ranks the branches that may have sent two ranks different ways.
#pragma once

#include "runtime/paths/PathFrames.h"
#include "tools/diagnosis/Layer.h"

namespace mpilint::diagnosis {

/// One rank at the moment of the comparison.
struct RankPath {
  std::vector<PathFrame> steps;
  const Trail *trail = nullptr; ///< Null if the record has none.
};

struct Suspect {
  enum class Evidence : std::uint8_t {
    Diverged,  ///< Its counts show that it went different ways.
    Left,      ///< Only `side` took its way to an exception or an error routine.
    Separates, ///< The two paths lie in different arms of it.
    Guards,    ///< The path of `side` depends on it.
    Orders,    ///< It is the loop around an indirect call that reached different functions.
  };

  const SiteTable *table = nullptr;
  const SiteTable::Routine *routine = nullptr;
  const SiteTable::Branch *branch = nullptr;
  Evidence evidence{};
  unsigned side = 0;
  bool onPath = false; ///< One of the two calls depends on it.
  int score = 0;
  bool passed = false;   ///< The other side is beyond the call that it guards.
  bool followed = false; ///< Its counts differ only as those of a uniform branch can.

  /// Whether it rests on what the ranks did, and not only on where they are.
  [[nodiscard]] bool isProven() const {
    return evidence == Evidence::Left || (evidence == Evidence::Diverged && onPath);
  }
};

/// The likeliest first, one for each source line.
std::vector<Suspect> findSuspects(const std::array<RankPath, 2> &sides, const SiteTables &tables);

} // namespace mpilint::diagnosis
