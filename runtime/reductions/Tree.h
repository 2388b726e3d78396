// Arranges a communicator's ranks in nested groups, with those of one node together.
#pragma once

#include "runtime/reductions/Range.h"

#include <span>
#include <vector>

namespace mpilint::reductions {

/// The ranks of one side of a communicator, sorted by node. A position is an index in that order.
struct Lineup {
  Lineup() = default;
  /// `nodeOfWorldRank` gives equal numbers to ranks that share memory.
  Lineup(std::span<const int> worldRanks, std::span<const int> nodeOfWorldRank);

  int size() const { return static_cast<int>(rankAt.size()); }

  std::vector<int> rankAt;
  std::vector<int> worldRankAt;
  std::vector<int> positionOf;
  std::vector<int> nodeStarts; ///< Each node's first position, and then the size.
};

struct Group {
  Range positions;
  Range ranks; ///< The smallest range that holds all its members' ranks.
};

/// A group, and the smaller ones that it is made of.
struct Level {
  Group whole;
  std::vector<Group> parts;
  Group ownPart;
};

/// The groups that hold `rank`, smallest first. None has more than 16 parts, and no node is split
/// between groups that hold other nodes too.
std::vector<Level> levelsOf(const Lineup &lineup, int rank);

} // namespace mpilint::reductions
