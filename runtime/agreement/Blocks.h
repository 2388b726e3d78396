// Where the blocks of a collective's buffers lie.
#pragma once

#include "runtime/agreement/DataCall.h"

namespace mpilint::agreement {

/// The memory that a resolved, valid call sends from or receives into, on one of its sides.
Footprint footprintOf(const DataCall &data, const BufferArguments &side, Call call);

/// The part of the receive buffer that such a call sends from, if it is in place.
Footprint footprintInPlace(const DataCall &data, Call call);

enum class Aliasing : std::uint8_t {
  None,
  Overlap,
  OwnBlock, ///< What the rank sends itself is where it would receive it, under the same type.
};

/// For a resolved, valid call that has counts for each rank. It flattens no derived datatype.
Aliasing findAliasing(const DataCall &data, Call call);

} // namespace mpilint::agreement
