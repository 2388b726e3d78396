// Pairs one rank's events in two runs.
//
// Messages from different peers may complete in any order, so the events are paired within each
// channel: the messages of one direction, peer, tag and communicator, or one communicator's
// collectives.
#pragma once

#include "tools/diff/Logs.h"

#include <functional>

namespace mpilint::diff {

using Runs = std::array<Run, 2>;

/// One side is missing if only the other run has such an event.
struct EventPair {
  std::array<std::optional<Event>, 2> sides;
  std::int64_t time = 0; ///< By the first run's clock.

  const Event &any() const { return sides[0] ? *sides[0] : *sides[1]; }
  std::uint64_t index() const;
  bool callsDiffer() const;
};

struct RankComparison {
  std::optional<EventPair> difference; ///< The first, arrivals aside.
  std::uint64_t compared = 0;          ///< Events of the first run.
  std::uint64_t unread = 0;            ///< Those of them that have no digest.
  std::uint64_t ignored = 0; ///< Those that differ at a place that the user has set aside.
  std::uint64_t otherArrivals = 0;
  std::string whyCut; ///< Set if the comparison ended with a log that is cut.
};

/// `visit` sees the pairs that both runs have, up to the first difference and a little further.
RankComparison
compareRank(const Runs &runs, int rank,
            const std::function<void(const Event &, const Event &)> &visit = nullptr);

std::vector<RankComparison> compareRanks(const Runs &runs);
bool anyDiffers(const std::vector<RankComparison> &ranks);

/// The same runs, in which the data on more paths may differ.
Runs alsoIgnoring(const Runs &runs, std::function<bool(PathId)> more);

bool haveEqualData(const Event &first, const Event &second);
bool haveEqualChoice(const Event &first, const Event &second);

} // namespace mpilint::diff
