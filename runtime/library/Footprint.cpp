#include "runtime/library/Footprint.h"

#include "runtime/library/TypeContents.h"

#include <span>
#include <utility>

namespace mpilint::library {
namespace {

using Numbers = std::span<const std::int64_t>;

Footprint ofSubarray(Footprint inner, Numbers numbers) {
  const std::int64_t dimensions = numbers[0];
  std::int64_t stride = inner.extent;
  for (std::int64_t step = 0; step < dimensions; ++step) {
    const std::int64_t axis = numbers.back() == MPI_ORDER_C ? dimensions - step : step + 1;
    Footprint outer;
    outer.repeat(inner, numbers[axis + 2 * dimensions] * stride, numbers[axis + dimensions],
                 stride);
    stride *= numbers[axis];
    inner = std::move(outer);
  }
  return inner;
}

} // namespace

Footprint Footprint::ofType(MPI_Datatype type) {
  const TypeContents contents(type);
  const Numbers numbers = contents.numbers;
  const int combiner = contents.combiner;
  Footprint whole;
  Footprint part = contents.types.empty() ? Footprint() : ofType(contents.types[0]);
  const bool countsElements = combiner == MPI_COMBINER_VECTOR || combiner == MPI_COMBINER_INDEXED ||
                              combiner == MPI_COMBINER_INDEXED_BLOCK;
  const std::int64_t unit = countsElements ? part.extent : 1;
  MPI_Count lowerBound = 0;
  MPI_Count extent = 0;
  switch (combiner) {
  case MPI_COMBINER_DUP:
  case MPI_COMBINER_RESIZED:
    whole = std::move(part);
    break;
  case MPI_COMBINER_CONTIGUOUS:
    whole.repeat(part, 0, numbers[0], part.extent);
    break;
  case MPI_COMBINER_VECTOR:
  case MPI_COMBINER_HVECTOR: {
    Footprint block;
    block.repeat(part, 0, numbers[1], part.extent);
    whole.repeat(block, 0, numbers[0], numbers[2] * unit);
    break;
  }
  case MPI_COMBINER_INDEXED_BLOCK:
  case MPI_COMBINER_HINDEXED_BLOCK:
    for (const std::int64_t displacement : numbers.subspan(2))
      whole.repeat(part, displacement * unit, numbers[1], part.extent);
    break;
  case MPI_COMBINER_INDEXED:
  case MPI_COMBINER_HINDEXED:
  case MPI_COMBINER_STRUCT:
    for (std::int64_t i = 0; i < numbers[0]; ++i) {
      if (combiner == MPI_COMBINER_STRUCT && i != 0)
        part = ofType(contents.types[i]);
      whole.repeat(part, numbers[1 + numbers[0] + i] * unit, numbers[1 + i], part.extent);
    }
    break;
  case MPI_COMBINER_SUBARRAY:
    whole = ofSubarray(std::move(part), numbers);
    break;
  default:
    MPI_Count size = 0;
    PMPI(Type_size_x)(type, &size);
    PMPI(Type_get_true_extent_x)(type, &lowerBound, &extent);
    size == extent || size == 0 ? whole.add({lowerBound, lowerBound + size}) : whole.giveUp();
  }
  PMPI(Type_get_extent_x)(type, &lowerBound, &extent);
  whole.extent = extent;
  return whole;
}

void Footprint::giveUp() {
  isKnown_ = false;
  ranges_ = {};
}

void Footprint::add(ByteRange range) {
  constexpr std::size_t mostRanges = std::size_t{1} << 20;
  if (!isKnown_ || range.begin >= range.end)
    return;
  if (!ranges_.empty() && ranges_.back().end == range.begin)
    ranges_.back().end = range.end;
  else if (ranges_.size() == mostRanges)
    giveUp();
  else
    ranges_.push_back(range);
}

void Footprint::repeat(const Footprint &part, std::int64_t start, std::int64_t count,
                       std::int64_t stride) {
  if (count <= 0)
    return;
  if (!part.isKnown_)
    return giveUp();
  if (part.ranges_.size() == 1 && part.ranges_[0].end - part.ranges_[0].begin == stride)
    return add({start + part.ranges_[0].begin, start + part.ranges_[0].begin + count * stride});
  for (; count > 0 && isKnown_ && !part.ranges_.empty(); --count, start += stride)
    for (const ByteRange range : part.ranges_)
      add({start + range.begin, start + range.end});
}

bool Footprint::normalize() {
  if (!std::ranges::is_sorted(ranges_, {}, &ByteRange::begin))
    std::ranges::sort(ranges_, {}, &ByteRange::begin);
  bool repeats = false;
  std::size_t kept = 0;
  for (const ByteRange range : ranges_) {
    if (kept == 0 || range.begin > ranges_[kept - 1].end) {
      ranges_[kept++] = range;
    } else {
      repeats |= range.begin < ranges_[kept - 1].end;
      ranges_[kept - 1].end = std::max(ranges_[kept - 1].end, range.end);
    }
  }
  ranges_.resize(kept);
  return repeats;
}

bool Footprint::overlaps(const Footprint &other) const {
  auto mine = ranges_.begin();
  auto theirs = other.ranges_.begin();
  while (mine != ranges_.end() && theirs != other.ranges_.end()) {
    if (mine->begin < theirs->end && theirs->begin < mine->end)
      return true;
    ++(mine->end < theirs->end ? mine : theirs);
  }
  return false;
}

} // namespace mpilint::library
