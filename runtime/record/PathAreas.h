// The plain data that call paths take up in the record. All-zero bytes are a valid empty state.
#pragma once

#include "runtime/base/Layers.h"

#include <array>
#include <cstdint>
#include <mpilint/Frames.h>

namespace mpilint::record {

/// A hash of a call path, equal on all ranks. 0 is no path.
using PathId = std::uint64_t;

/// The lowest and highest path among the members of one collective.
struct PathDigest {
  PathId lowest = 0;
  PathId highest = 0;

  static constexpr PathDigest of(PathId path) { return {path, path}; }
  constexpr void merge(const PathDigest &other) {
    lowest = other.lowest < lowest ? other.lowest : lowest;
    highest = other.highest > highest ? other.highest : highest;
  }
  [[nodiscard]] constexpr bool differs() const { return lowest != highest; }
  bool operator==(const PathDigest &) const = default;
};

struct FrameSlot {
  FrameWord word;
  std::uint64_t stackTop = 0; ///< The function's part of the stack, which tells dead frames.
  std::uint64_t stackBottom = 0;
};

struct BranchCount {
  BranchId branch = 0;
  std::uint32_t tick = 0; ///< When it was last evaluated.
  std::uint16_t evaluations = 0;
  std::uint16_t sum = 0; ///< Of its outcomes. Both counts wrap.
  std::uint16_t last = 0;
  std::uint16_t partial = 0; ///< It took the place of another, so it may have been counted before.
};

/// What a thread has done so far. Comparing two ranks' trails shows where they parted.
struct Trail {
  static constexpr unsigned ways = 4;
  /// In `entries`, which wrap just below it: a function or branch with such an ID has slept.
  static constexpr std::uint8_t lost = UINT8_MAX;

  std::uint32_t tick = 0;             ///< Counts branch evaluations.
  std::uint32_t tickAtCollective = 0; ///< When the last collective with equal paths was agreed.
  std::array<std::uint8_t, 4096> entries{}; ///< Calls of each function, by ID; wraps.
  std::array<BranchCount, 512> branches{};  ///< A cache with `ways` ways.

  void countEntry(FunctionId function) {
    if (std::uint8_t &count = entries[function % entries.size()]; count != lost)
      count = count == lost - 1 ? 0 : count + 1;
  }
  void lose(std::uint32_t id) { entries[id % entries.size()] = lost; }
  [[nodiscard]] bool hasLost(std::uint32_t id) const {
    return entries[id % entries.size()] == lost;
  }
};

/// One per thread. It must start on a page boundary of the node file; see `shareThreadFrames`.
struct ThreadFrames {
  static constexpr unsigned capacity = 168;

  std::uint32_t depth = 0; ///< The frames in use end here, or at the first that has returned.
  std::uint32_t unused = 0;
  std::array<FrameSlot, capacity> slots{};
  Trail trail;
  std::array<std::uint8_t, 48> padding{};
};
static_assert(sizeof(ThreadFrames) == 16384);

/// A collective that the members reached by different paths.
struct SavedParting {
  std::uint64_t communicator = 0;
  std::uint64_t number = 0; ///< 0 while the entry is empty or being written.
  PathId path = 0;
  std::uint64_t rooted = 0; ///< Whether the collective has a root.
  Trail trail;
};

/// One per rank. Both parts fill from the front, so most pages are never touched.
struct RankPaths {
  static constexpr unsigned partingsKept = 16;
  static constexpr unsigned headerWords = 3;

  std::uint32_t partingCount = 0; ///< Ever saved. The first half stays; the rest is a ring.
  std::uint32_t logUsed = 0;
  /// For each distinct path: its ID, its return address or 0, its depth, and its frame words.
  std::array<std::uint64_t, 65535> log{};
  std::array<SavedParting, partingsKept> partings{};
};

} // namespace mpilint::record
