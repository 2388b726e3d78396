// A half-open range of elements, rows or ranks.
#pragma once

#include "runtime/base/Layers.h"

#include <algorithm>
#include <cstdint>

namespace mpilint::reductions {

struct Range {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return end - begin; }
  bool empty() const { return end == begin; }
  bool contains(std::int64_t index) const { return begin <= index && index < end; }
  bool operator==(const Range &) const = default;
  Range operator&(const Range &other) const {
    const std::int64_t first = std::max(begin, other.begin);
    return {first, std::max(first, std::min(end, other.end))};
  }
};

} // namespace mpilint::reductions
