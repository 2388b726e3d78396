// The plain data that unwound call paths and Python's frames take up in the record. All-zero bytes
// are a valid empty state.
#pragma once

#include "runtime/record/Layout.h"

namespace mpilint::record {

/// A frame of a Python script, in a form that can stand wherever a return address does.
struct ScriptPlace {
  static constexpr std::size_t longestText = 1024;

  TextRef text; ///< The function's name, a line feed, and the file's path.
  std::uint32_t line = 0;

  static constexpr bool isOne(std::uint64_t address) { return address >> 63 != 0; }
  static constexpr ScriptPlace of(std::uint64_t address) {
    return {{static_cast<std::uint32_t>(address >> 40 & 0xfffff),
             static_cast<std::uint32_t>(address >> 28 & 0xfff)},
            static_cast<std::uint32_t>(address & 0xfffffff)};
  }
  constexpr std::uint64_t address() const {
    return std::uint64_t{1} << 63 | std::uint64_t{text.offset} << 40 |
           std::uint64_t{text.size} << 28 | (line & 0xfffffff);
  }
};
static_assert(textCapacity <= 1 << 20);

/// The name of the frame, without file or line, that stands for Python's garbage collector.
inline constexpr std::string_view collectorFrame = "(garbage collector)";

/// A node in the tree of a rank's unwound paths, which share their outer frames.
struct CallerNode {
  std::uint64_t value = 0;  ///< A return address; or the ID of the path that ends at `parent`.
  std::uint32_t parent = 0; ///< 1 + the index of the caller's node, or 0.
  std::uint32_t endsPath = 0;
};

/// A collective that the members reached by different paths, in code built without the plugin.
/// With no branches to judge by, what the rank did next tells a slip from a choice.
struct UnwoundParting {
  CommunicatorId communicator = 0;
  std::uint64_t number = 0; ///< 0 while the entry is empty or being written.
  PathId path = 0;
  /// The next collective that all members reached by one path, and this rank by a new one; or 0.
  std::uint64_t rejoinedAt = 0;
  std::uint8_t rooted = 0;
  std::uint8_t cameLate = 0; ///< This rank went straight on to the path that others had here.
  std::uint8_t followed = 0; ///< By a collective that all members reached by one path.
};

/// One per rank. Both parts fill from the front.
struct RankCallers {
  static constexpr unsigned partingsKept = 128;

  std::uint32_t partingCount = 0; ///< Ever saved. The first half stays; the rest is a ring.
  std::uint32_t nodesUsed = 0;
  std::array<CallerNode, 16384> nodes{};
  std::array<UnwoundParting, partingsKept> partings{};
};

/// Python frames of a thread: where the watchdog saw it outside MPI, or an exception's traceback.
struct ScriptStack {
  std::int32_t thread = 0;
  std::uint32_t depth = 0; ///< 0 while it is being written.
  std::uint64_t calls = 0; ///< Of the thread, at that time.
  std::array<std::uint64_t, stackCapacity> stack{};
  FixedText<200> exception;
};

} // namespace mpilint::record
