// Sorts ranks by node, and splits them into groups.
#include "runtime/reductions/Tree.h"

#include <numeric>

namespace mpilint::reductions {
namespace {

constexpr std::int64_t maxParts = 16;

std::int64_t power(std::int64_t base, int exponent) {
  return exponent == 0 ? 1 : base * power(base, exponent - 1);
}

/// The fewest parts per level that still reach `items` in the fewest levels.
std::int64_t partCount(std::int64_t items) {
  int depth = 1;
  while (power(maxParts, depth) < items)
    ++depth;
  std::int64_t parts = 2;
  while (power(parts, depth) < items)
    ++parts;
  return parts;
}

Group groupOf(const Lineup &lineup, Range positions) {
  const auto [lowest, highest] =
      std::ranges::minmax(std::span(lineup.rankAt).subspan(positions.begin, positions.size()));
  return {positions, {lowest, highest + 1}};
}

/// Splits `items` until one is left, the one that holds `position`. `startOf` gives an item's first
/// position.
template <class StartOf>
Range descend(const Lineup &lineup, int position, Range items, StartOf startOf,
              std::vector<Level> &levels) {
  const auto positionsOf = [&](Range some) {
    return Range{startOf(some.begin), startOf(some.end)};
  };
  while (items.size() > 1) {
    const Range all = items;
    const std::int64_t parts = partCount(all.size());
    Level &level = levels.emplace_back();
    level.whole = groupOf(lineup, positionsOf(all));
    for (std::int64_t i = 0; i < parts; ++i) {
      const Range part{all.begin + all.size() * i / parts,
                       all.begin + all.size() * (i + 1) / parts};
      level.parts.push_back(groupOf(lineup, positionsOf(part)));
      if (positionsOf(part).contains(position)) {
        level.ownPart = level.parts.back();
        items = part;
      }
    }
  }
  return positionsOf(items);
}

} // namespace

Lineup::Lineup(std::span<const int> worldRanks, std::span<const int> nodeOfWorldRank)
    : rankAt(worldRanks.size()), worldRankAt(worldRanks.size()), positionOf(worldRanks.size()) {
  const auto nodeOf = [&](int rank) { return nodeOfWorldRank[worldRanks[rank]]; };
  std::iota(rankAt.begin(), rankAt.end(), 0);
  std::ranges::sort(rankAt, {}, [&](int rank) { return std::pair(nodeOf(rank), rank); });
  for (int position = 0; position < size(); ++position) {
    const int rank = rankAt[position];
    worldRankAt[position] = worldRanks[rank];
    positionOf[rank] = position;
    if (position == 0 || nodeOf(rank) != nodeOf(rankAt[position - 1]))
      nodeStarts.push_back(position);
  }
  nodeStarts.push_back(size());
}

std::vector<Level> levelsOf(const Lineup &lineup, int rank) {
  const int position = lineup.positionOf[rank];
  std::vector<Level> levels;
  const Range node = descend(
      lineup, position, {0, std::ssize(lineup.nodeStarts) - 1},
      [&](std::int64_t index) { return lineup.nodeStarts[index]; }, levels);
  descend(lineup, position, node, [](std::int64_t index) { return index; }, levels);
  std::ranges::reverse(levels);
  return levels;
}

} // namespace mpilint::reductions
