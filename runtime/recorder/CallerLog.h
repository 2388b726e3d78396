// Writes a rank's unwound paths into its record, as a tree.
#pragma once

#include "runtime/record/CallerAreas.h"

#include <map>
#include <span>

namespace mpilint::recorder {

/// Not thread-safe.
class CallerLog {
public:
  /// A hash of return addresses and Python places that is equal on all ranks.
  std::uint64_t stableHash(std::span<const std::uint64_t> callers);

  static bool hasRoom(const RankCallers &area) {
    return area.nodesUsed + stackCapacity + 1 <= area.nodes.size();
  }
  /// `callers` are innermost first.
  void add(RankCallers &area, PathId path, std::span<const std::uint64_t> callers);

private:
  std::map<std::uint64_t, std::uint64_t> stable_;
  std::map<std::pair<std::uint32_t, std::uint64_t>, std::uint32_t> children_;
};

} // namespace mpilint::recorder
