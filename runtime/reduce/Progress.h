// Drives nonblocking reproducible reductions, which MPI's own progress engine knows nothing of.
#pragma once

#include <atomic>

namespace mpilint {

namespace detail {
inline std::atomic<int> reductionsUnderWay = 0;
/// A pointer, so that code without mpi.h can call it.
inline void (*advanceReductions)() = nullptr;
} // namespace detail

/// While this holds, a wrapper must poll and call `progressReductions`, never block inside MPI.
inline bool reductionsPending() {
  return detail::reductionsUnderWay.load(std::memory_order_acquire) != 0;
}

/// For every turn of every wait, and every test or probe. Any thread that may call MPI may call it.
inline void progressReductions() {
  if (reductionsPending()) [[unlikely]]
    detail::advanceReductions();
}

} // namespace mpilint
