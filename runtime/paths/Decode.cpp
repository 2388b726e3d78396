// Turns the paths and frame arrays of a record into source places, in any process.
#include "runtime/paths/Decode.h"

#include "runtime/paths/PathFrames.h"

#include <algorithm>
#include <bit>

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

std::vector<FrameSlot> mergeFrames(std::span<const FrameSlot> awake,
                                   std::span<const FrameSlot> sleeping) {
  std::vector<FrameSlot> all(awake.begin(), awake.end());
  if (sleeping.empty())
    return all;
  for (const FrameSlot &found : sleeping) {
    // An exception has left those, and only a function that is awake would have dropped them.
    std::erase_if(all, [&](const FrameSlot &slot) {
      return slot.stackTop > found.stackBottom && slot.stackBottom < found.stackTop;
    });
    all.insert(std::ranges::find_if(
                   all, [&](const FrameSlot &slot) { return slot.stackTop < found.stackTop; }),
               found);
  }
  all.resize(std::min<std::size_t>(all.size(), ThreadFrames::capacity));
  for (std::size_t i = 1; i < all.size(); ++i)
    all[i].word.detached = all[i - 1].stackBottom != all[i].stackTop ? 1 : 0;
  return all;
}

RawPath livePath(const ThreadFrames &frames, std::span<const FrameSlot> sleeping) {
  const auto *end = frames.slots.data() + std::min(frames.depth, ThreadFrames::capacity);
  end = std::find_if(frames.slots.data(), end,
                     [](const FrameSlot &slot) { return slot.word.site == FrameWord::returned; });
  RawPath path;
  for (const FrameSlot &slot : mergeFrames({frames.slots.data(), end}, sleeping))
    path.frames.push_back(slot.word);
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
