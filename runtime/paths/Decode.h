// Turns the paths and frame arrays of a record into source places, in any process.
#pragma once

#include "runtime/record/CallerAreas.h"
#include "runtime/record/Chunks.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mpilint::paths {

class SiteTables;

/// A stack as the record holds it.
struct RawPath {
  std::vector<FrameWord> frames;   ///< Outermost first.
  std::uint64_t returnAddress = 0; ///< Set if the innermost code was built without the plugin.
  /// Then also all return addresses, innermost first; and in any case the Python frames.
  std::vector<std::uint64_t> callers{};
};

/// Null if the rank has not logged the path, or has had to drop it.
std::optional<RawPath> findPath(const RankPaths &paths, PathId path);
/// The callers of the path that ends at that node of a Callers chunk, innermost first.
std::vector<std::uint64_t> callersOf(CallerNode end, ByteView nodes);
/// The live frames of an array and those that were found asleep on the stack, outermost first.
std::vector<FrameSlot> mergeFrames(std::span<const FrameSlot> awake,
                                   std::span<const FrameSlot> sleeping);
/// Where the thread is now, inside MPI or not.
RawPath livePath(const ThreadFrames &frames, std::span<const FrameSlot> sleeping = {});

struct SourceFrame {
  std::string function;
  std::string file; ///< Absolute, unless the build mapped its prefix.
  unsigned line = 0;
  bool gapBelow = false; ///< Frames that were not recorded lie between this one and its caller.
};

/// Innermost first, with inlined calls expanded. The return address, if any, is further in still,
/// and is left to the caller to look up.
std::vector<SourceFrame> decode(const RawPath &path, const SiteTables &tables);

} // namespace mpilint::paths
