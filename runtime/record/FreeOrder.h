// Tells whether all ranks free their communicators at the same points of their runs.
#pragma once

#include <array>
#include <cstdint>

namespace mpilint::record {

/// This rank's terms of two sums over the job.
std::array<std::uint64_t, 2> freeOrderTerms();

/// Whether those sums show a free out of order.
bool freesDisagree(const std::array<std::uint64_t, 2> &sums);

} // namespace mpilint::record
