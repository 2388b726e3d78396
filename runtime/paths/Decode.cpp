// Turns the paths and frame arrays of a record into source places, in any process.
#include "runtime/paths/Decode.h"

#include "runtime/paths/PathFrames.h"

#include <algorithm>
#include <bit>
#include <ranges>

namespace mpilint::paths {

std::optional<RawPath> findPath(const RankPaths &paths, PathId path) {
  std::span rest(paths.log.data(), std::min<std::size_t>(paths.logUsed, paths.log.size()));
  while (rest.size() >= RankPaths::headerWords) {
    const auto header = rest.first<RankPaths::headerWords>();
    const std::uint64_t depth = header[2];
    rest = rest.subspan(header.size());
    if (depth > rest.size())
      break;
    if (header[0] == path) {
      RawPath found{{}, header[1]};
      for (const std::uint64_t word : rest.first(depth))
        found.frames.push_back(std::bit_cast<FrameWord>(word));
      return found;
    }
    rest = rest.subspan(depth);
  }
  return std::nullopt;
}

std::vector<std::uint64_t> callersOf(CallerNode end, ByteView nodes) {
  std::vector<std::uint64_t> callers;
  for (CallerNode node = end; node.parent != 0 && callers.size() < stackCapacity;) {
    node = load<CallerNode>(nodes, (node.parent - 1) * sizeof node);
    callers.push_back(node.value);
  }
  return callers;
}

RawPath livePath(const ThreadFrames &frames) {
  RawPath path;
  for (const FrameSlot &slot : frames.slots | std::views::take(frames.depth)) {
    const FrameWord word = slot.word;
    if (word.site == FrameWord::returned)
      break;
    path.frames.push_back(word);
  }
  return path;
}

std::vector<SourceFrame> decode(const RawPath &path, const SiteTables &tables) {
  std::vector<SourceFrame> frames;
  for (const PathFrame &step : framesOf(path, tables))
    frames.push_back(
        {step.routine->name, fileOf(*step.table, *step.routine), step.line(), step.gapBelow});
  std::ranges::reverse(frames);
  return frames;
}

} // namespace mpilint::paths
