// A set of world ranks, and its short spelling.
#pragma once

#include "runtime/base/Layers.h"

#include <cstddef>
#include <initializer_list>
#include <string>
#include <vector>

namespace mpilint::snapshot {

class RankSet {
public:
  struct Range {
    int first = 0;
    int last = 0; ///< Inclusive.
    auto operator<=>(const Range &) const = default;
  };

  RankSet() = default;
  RankSet(std::initializer_list<int> ranks) : RankSet(std::vector<int>(ranks)) {}
  explicit RankSet(std::vector<int> ranks);

  /// Constant time if ranks come in ascending order.
  void add(int rank);
  void add(const RankSet &other);

  bool contains(int rank) const;
  bool empty() const { return ranges_.empty(); }
  std::size_t size() const;
  int front() const { return ranges_.front().first; }
  const std::vector<Range> &ranges() const { return ranges_; }
  auto operator<=>(const RankSet &) const = default;

  /// "0-1,3-63". A long list is cut short and ends in "... (4000 in all)".
  std::string list() const;
  /// "rank 2" or "ranks 0-1,3-63".
  std::string text() const;

private:
  std::vector<Range> ranges_;
};

} // namespace mpilint::snapshot
