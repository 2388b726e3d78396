// Drives nonblocking reproducible reductions, which MPI's own progress engine knows nothing of.
#pragma once

#include "runtime/base/Layers.h"

#include <atomic>

namespace mpilint::waiting {

/// The layer of reductions sets it for as long as some are under way.
inline constinit std::atomic<void (*)()> advanceReductions = nullptr;

/// While this holds, a wrapper must poll and call `progressReductions`, never block inside MPI.
inline bool reductionsPending() {
  return advanceReductions.load(std::memory_order_acquire) != nullptr;
}

/// For every turn of every wait, and every test or probe. Any thread that may call MPI may call it.
inline void progressReductions() {
  if (auto *advance = advanceReductions.load(std::memory_order_acquire)) [[unlikely]]
    advance();
}

} // namespace mpilint::waiting
