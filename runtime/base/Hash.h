// Hashes of a few integers, cheap enough for every call.
#pragma once

#include "runtime/base/Layers.h"

#include <cstdint>

namespace mpilint::base {

/// The two halves of a wide product, folded. Unlike a plain product it is far from linear, so sums
/// of its results do not cancel by design.
constexpr std::uint64_t mix(std::uint64_t first, std::uint64_t second) {
  const auto product =
      static_cast<unsigned __int128>(first ^ 0x9e3779b97f4a7c15) * (second ^ 0xd1b54a32d192ed03);
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
}

template <class... Rest>
constexpr std::uint64_t mix(std::uint64_t first, std::uint64_t second, std::uint64_t third,
                            Rest... rest) {
  return mix(mix(first, second), third, rest...);
}

} // namespace mpilint::base
