// A hash of the data in a buffer, which does not depend on how the data lies in memory.
#pragma once

#include "runtime/library/Footprint.h"

#include <array>

namespace mpilint::library {

struct DigestRules {
  std::int64_t mostBytes = INT64_MAX;
  bool isLongDouble = false; ///< Then some bytes of each element may be padding.
  bool mayRead = true;       ///< Otherwise it may be a GPU's memory, and MPI copies it.
};

struct Digest {
  std::uint64_t hash = 0;
  std::int64_t bytes = 0;
  std::array<std::byte, 64> data{}; ///< All of it, if it fits.
};

/// The memory must be mapped.
Digest digestOf(const Footprint &footprint, DigestRules rules = {});

} // namespace mpilint::library
