// A hash of the data in a buffer.
#pragma once

#include "runtime/library/Footprint.h"

namespace mpilint::library {

/// The memory must be the host's, and mapped.
std::uint64_t digestOf(const Footprint &data);

} // namespace mpilint::library
