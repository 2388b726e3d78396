// Two ranks' call paths side by side: where they fork, and which rank has gone past the other.
#pragma once

#include "runtime/paths/PathFrames.h"
#include "tools/diagnosis/Layer.h"

#include <optional>

namespace mpilint::diagnosis {

enum class Standing : std::uint8_t {
  InCollective,
  Blocked,   ///< In another call of MPI.
  Elsewhere, ///< It computes or has crashed, so it may be anywhere on its way.
};

/// One rank at the moment of the comparison.
struct RankPath {
  std::vector<PathFrame> steps;
  const Trail *trail = nullptr; ///< Null if the record has none.
  Standing standing = Standing::InCollective;
};

/// For each branch that decides whether a call is made, the ways that lead to the call within one
/// round of the loops around it; the nearest branch first.
using Conditions = std::vector<std::pair<std::uint32_t, std::uint64_t>>;

Conditions conditionsOn(const SiteTable::Routine &routine,
                        const std::vector<SiteTable::Guard> &guards);
Conditions conditionsOn(const PathFrame &step);
/// 0 if the branch is not among them.
std::uint64_t waysOf(const Conditions &conditions, std::uint32_t branch);

class PathPair {
public:
  /// `previous` is the path of the last collective that both made from one place, or empty.
  PathPair(std::array<RankPath, 2> sides, std::vector<PathFrame> previous);

  const std::array<RankPath, 2> sides;
  const std::size_t fork; ///< The number of steps that they share.

  /// The other side's step at the fork, if it is in the same routine.
  [[nodiscard]] const PathFrame *rivalOf(unsigned side) const;
  [[nodiscard]] bool areInArms() const { return areOppositeArms(sides[0].steps, sides[1].steps); }

  /// How many more times the other side has run the step's function to its end. Nothing if the
  /// function is inlined, or if its counts follow the ranks' shares of the work.
  [[nodiscard]] std::optional<int> extraRuns(unsigned side, std::size_t level) const;

  /// Whether the other side has gone past this side's call without making it.
  [[nodiscard]] bool isPassed(unsigned side) const;

  /// Whether both went through that branch together, on their way to the previous collective.
  [[nodiscard]] bool wasPassedTogether(unsigned side, std::size_t level,
                                       std::uint32_t branch) const;

private:
  [[nodiscard]] bool isCounted(FunctionId function) const;
  [[nodiscard]] int completions(unsigned side, FunctionId function) const;
  [[nodiscard]] std::optional<int> extraRunsOfCallee(unsigned side) const;
  [[nodiscard]] bool hasOwnLoop(unsigned side, std::size_t level) const;
  [[nodiscard]] bool sharesLoop(std::size_t level) const;
  [[nodiscard]] bool liesBeforePrevious(unsigned side) const;
  [[nodiscard]] bool hasGoneRound(unsigned side) const;
  [[nodiscard]] bool comesFirst(unsigned side) const;
  [[nodiscard]] bool isPassedInOneRun(unsigned side) const;
  [[nodiscard]] bool hasYetToMakeRivalCall(unsigned side) const;

  std::vector<PathFrame> previous_;
};

} // namespace mpilint::diagnosis
