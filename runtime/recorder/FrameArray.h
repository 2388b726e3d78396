// The calling thread's frame array, for the code that keeps it and the code that reads it.
#pragma once

#include "runtime/record/PathAreas.h"
#include "runtime/recorder/Capture.h"

#include <span>

namespace mpilint::recorder {

struct FrameThread {
  ThreadFrames *frames = nullptr;
  std::uintptr_t stackLow = 0;
  std::uintptr_t stackSize = 0;    ///< 0 while the thread has no array.
  bool tried = false;              ///< To make the array.
  bool pathHasFrames = false;      ///< The last one captured has some of the plugin's.
  bool pathIsNew = false;          ///< The rank had never taken it before.
  std::uint32_t captures = 0;      ///< Of paths; wraps.
  std::uint32_t sleepersNoted = 0; ///< In its trail.
  /// How many frames, from the outermost, are known to have no sleeping ones before them. What lies
  /// before a frame stays as it is while that frame lives, so one search is enough.
  std::uint32_t searched = 0;
  BufferSizes announced;
  BufferSizes buffers;

  /// False on the stack of a fiber or of a signal handler. Such frames are not recorded: they may
  /// be suspended at any time, and go on in another thread.
  [[nodiscard]] bool ownsStack(std::uintptr_t address) const {
    return address - stackLow < stackSize;
  }
};

[[gnu::tls_model("initial-exec")]] extern constinit thread_local FrameThread frameThread;

/// Byte by byte: most functions have just stored one, and a wider load would have to wait for that
/// store to reach the cache.
inline bool hasReturned(const FrameWord &word) {
  static_assert(FrameWord::returned == 0);
  const auto *bytes = reinterpret_cast<const volatile std::uint8_t *>(&word.site);
  return bytes[0] == 0 && bytes[1] == 0;
}

/// How many frames are live, seen from a function that was called with this stack pointer.
/// A frame at or below it is dead, even if an exception kept it from saying so.
inline unsigned liveDepth(const ThreadFrames &frames, std::uintptr_t stackTop) {
  unsigned depth = frames.depth;
  while (depth > 0 && (frames.slots[depth - 1].stackTop <= stackTop ||
                       hasReturned(frames.slots[depth - 1].word)))
    --depth;
  return depth;
}

/// Whether the stack lies within a live function's variables, as that of a fiber may.
inline bool isCarvedFrom(const FrameSlot &slot, std::uintptr_t stackTop) {
  return stackTop > slot.stackBottom;
}

/// Makes the array if need be; null if that fails.
Trail *makeThreadTrail();

/// What `capturePath` gives for a path that ends in an instrumented call of MPI.
PathId idOfPath(std::span<const FrameWord> frames);

} // namespace mpilint::recorder
