#include "tools/diagnosis/ShortStack.h"

#include <algorithm>
#include <numeric>

namespace mpilint::diagnosis {

std::vector<FrameRun> shortenStack(const Stack &stack, const Stack &other, std::size_t most) {
  constexpr std::ptrdiff_t mostLibraryFrames = 4;
  const StackFrame own = mainFrame(stack);
  const StackFrame *entry = libraryCall(stack);
  const auto fork = std::mismatch(stack.rbegin(), stack.rend(), other.rbegin(), other.rend()).first;

  std::vector<FrameRun> runs;
  for (const StackFrame &frame : stack) {
    if (runs.empty() || *runs.back().frame != frame)
      runs.push_back({&frame, 0});
    ++runs.back().count;
  }
  const auto positionOf = [&](const StackFrame &frame) {
    return std::ranges::find_if(runs, [&](FrameRun run) { return *run.frame == frame; }) -
           runs.begin();
  };
  const std::array anchors{positionOf(own), positionOf(fork != stack.rend() ? *fork : own),
                           std::ssize(runs) - 1};
  const auto isInnerWorking = [&](std::ptrdiff_t at) {
    return runs[at].frame->inLibrary && runs[at].frame != entry && at != 0;
  };
  const auto remoteness = [&](std::ptrdiff_t at) {
    std::pair<std::ptrdiff_t, std::size_t> nearest{std::ssize(runs), 0};
    for (std::size_t anchor = 0; anchor < anchors.size(); ++anchor)
      nearest = std::min(nearest, {std::abs(at - anchors[anchor]), anchor});
    return std::pair(isInnerWorking(at), at == 0 ? std::min(nearest, {1, 0}) : nearest);
  };
  std::vector<std::ptrdiff_t> order(runs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, remoteness);
  if (const std::ptrdiff_t inner = std::ranges::count_if(order, isInnerWorking);
      most != SIZE_MAX && inner > mostLibraryFrames)
    most = std::min(most, order.size() - inner);
  order.resize(std::min(order.size(), most));
  std::ranges::sort(order);

  std::vector<FrameRun> kept;
  for (std::ptrdiff_t at = 0; at < std::ssize(runs); ++at) {
    if (std::ranges::binary_search(order, at))
      kept.push_back(runs[at]);
    else if (kept.empty() || kept.back().frame != nullptr)
      kept.push_back({nullptr, runs[at].count});
    else
      kept.back().count += runs[at].count;
  }
  return kept;
}

} // namespace mpilint::diagnosis
