#include "runtime/snapshot/RankSet.h"

#include <algorithm>
#include <fmt/format.h>

namespace mpilint::snapshot {

RankSet::RankSet(std::vector<int> ranks) {
  std::ranges::sort(ranks);
  for (const int rank : ranks)
    add(rank);
}

void RankSet::add(int rank) {
  if (ranges_.empty() || rank - 1 > ranges_.back().last)
    ranges_.push_back({rank, rank});
  else if (rank >= ranges_.back().first)
    ranges_.back().last = std::max(rank, ranges_.back().last);
  else if (!contains(rank))
    add(RankSet{rank});
}

void RankSet::add(const RankSet &other) {
  std::vector<Range> all;
  std::ranges::merge(ranges_, other.ranges_, std::back_inserter(all));
  ranges_.clear();
  for (const Range &range : all) {
    if (ranges_.empty() || range.first - 1 > ranges_.back().last)
      ranges_.push_back(range);
    else
      ranges_.back().last = std::max(range.last, ranges_.back().last);
  }
}

bool RankSet::contains(int rank) const {
  const auto found = std::ranges::lower_bound(ranges_, rank, {}, &Range::last);
  return found != ranges_.end() && found->first <= rank;
}

std::size_t RankSet::size() const {
  std::size_t count = 0;
  for (const Range &range : ranges_)
    count += static_cast<std::size_t>(range.last - range.first) + 1;
  return count;
}

std::string RankSet::list() const {
  constexpr std::size_t longest = 28;
  std::string text;
  for (const Range &range : ranges_) {
    if (text.size() > longest)
      return fmt::format("{},... ({} in all)", text, size());
    text += fmt::format("{}{}", text.empty() ? "" : ",", range.first);
    if (range.last != range.first)
      text += fmt::format("-{}", range.last);
  }
  return text;
}

std::string RankSet::text() const { return (size() == 1 ? "rank " : "ranks ") + list(); }

} // namespace mpilint::snapshot
