#include "tools/diagnosis/Report.h"

#include "runtime/base/Files.h"

#include <algorithm>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace mpilint::diagnosis {
namespace {

Stack::const_iterator findMainFrame(const Stack &stack) {
  const auto isOwn = [](const StackFrame &frame) {
    return !frame.inLibrary && !frame.file.empty();
  };
  auto own = std::ranges::find_if(
      stack, [&](const StackFrame &frame) { return isOwn(frame) && frame.line != 0; });
  if (own == stack.end())
    own = std::ranges::find_if(stack, isOwn);
  return own != stack.end() ? own : stack.begin();
}

} // namespace

StackFrame mainFrame(const Stack &stack) {
  return stack.empty() ? StackFrame{} : *findMainFrame(stack);
}

const StackFrame *libraryCall(const Stack &stack) {
  const auto callees = std::make_reverse_iterator(findMainFrame(stack));
  const auto found =
      std::find_if(callees, stack.rend(), [](const StackFrame &frame) { return frame.inLibrary; });
  return found != stack.rend() ? &*found : nullptr;
}

std::string placeText(const StackFrame &frame) {
  const std::string name(fileNameOf(frame.file));
  return frame.line != 0
             ? fmt::format("{}{}:{}", frame.isLastCall ? "after " : "", name, frame.line)
             : name;
}

Stack pathUpToFork(const Stack &stack, const Stack &other) {
  constexpr std::ptrdiff_t eachEnd = 2;
  if (stack.empty())
    return {};
  const StackFrame *entry = libraryCall(stack);
  const auto begin = stack.begin() + (entry != nullptr ? entry - stack.data() : 0);
  const auto fork = std::mismatch(stack.rbegin(), stack.rend(), other.rbegin(), other.rend());
  Stack path(begin, std::max(fork.first.base(), begin + (entry != nullptr ? 2 : 1)));
  if (std::ssize(path) > 2 * eachEnd)
    path.insert(path.erase(path.begin() + eachEnd, path.end() - eachEnd), {"...", "", 0});
  return path;
}

std::string pathText(const Stack &path) {
  std::vector<std::string> frames;
  for (const StackFrame &frame : path)
    frames.push_back(frame.file.empty() ? frame.function
                     : frame.function.empty()
                         ? placeText(frame)
                         : fmt::format("{} {}", frame.function, placeText(frame)));
  return frames.empty() ? "an unknown place" : fmt::format("{}", fmt::join(frames, " < "));
}

bool matches(const Suppressions &suppressions, IncidentKind kind, const Stack &stack) {
  return std::ranges::any_of(stack, [&](const StackFrame &frame) {
    return suppressions.matches(kind, frame.function) || suppressions.matches(kind, frame.file) ||
           suppressions.matches(kind, fmt::format("{}:{}", frame.file, frame.line));
  });
}

StackFrame placeOf(const Problem &problem) {
  StackFrame place;
  for (const Party &party : problem.parties)
    if (StackFrame own = mainFrame(party.stack);
        place.line == 0 && (own.line != 0 || place.file.empty()))
      place = std::move(own);
  return place;
}

} // namespace mpilint::diagnosis
