// Times capturing a call path against backtrace(), both 20 frames deep, and the cost of one frame,
// awake and asleep.
#include "runtime/recorder/Capture.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <execinfo.h>
#include <fmt/format.h>
#include <memory>

using namespace mpilint;
using namespace mpilint::recorder;

namespace {

constexpr unsigned depth = 20;
volatile std::uint64_t sink;

/// The best of several rounds, in nanoseconds per call.
template <class Action> [[gnu::always_inline]] inline double timeOf(int calls, Action action) {
  double best = 1e9;
  for (int round = 0; round < 20; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i)
      action();
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    best = std::min(best, time.count() / calls);
  }
  return best;
}

[[gnu::noinline]] void capture() { sink = capturePath(MPILINT_CALLER()); }

[[gnu::noinline]] void unwind() {
  std::array<void *, depth> addresses;
  sink = backtrace(addresses.data(), depth);
}

// From here to `descend`, the functions do by hand what the plugin would add.
[[gnu::noinline]] FrameWord *enter(FunctionId function, void *stackTop) {
  return mpilint_enter(function, reinterpret_cast<std::uintptr_t>(stackTop),
                       reinterpret_cast<std::uintptr_t>(__builtin_dwarf_cfa()));
}

[[gnu::noinline]] void emptyFrame() {
  FrameWord *frame = enter(0, __builtin_dwarf_cfa());
  frame->site = FrameWord::returned;
}

[[gnu::noinline]] FrameWord *enterOrSleep(SleepState &state, void *stackTop) {
  return mpilint_enter_or_sleep(&state, reinterpret_cast<std::uintptr_t>(stackTop),
                                reinterpret_cast<std::uintptr_t>(__builtin_dwarf_cfa()));
}

[[gnu::noinline]] void sleepyFrame(void (*action)() = nullptr) {
  static SleepState state{0, depth + 1};
  OwnFrame own{std::bit_cast<FrameWord>(state),
               reinterpret_cast<std::uintptr_t>(__builtin_dwarf_cfa())};
  FrameWord *frame =
      state.pace == SleepState::asleep ? &own.word : enterOrSleep(state, __builtin_dwarf_cfa());
  asm volatile("" : "+r"(frame) : : "memory");
  if (action != nullptr) {
    frame->site = siteCode(0, true);
    action();
  }
  static_cast<volatile FrameWord *>(frame)->site = FrameWord::returned;
}

[[gnu::noinline]] void timeCaptureBelowSleeper() {
  fmt::print("capture below a sleeping frame {:.1f} ns\n", timeOf(100000, capture));
}

[[gnu::noinline]] void descend(unsigned level) {
  FrameWord *frame = enter(level, __builtin_dwarf_cfa());
  frame->site = siteCode(0, level == depth);
  if (level < depth) {
    descend(level + 1);
  } else {
    const double ours = timeOf(100000, capture);
    const double theirs = timeOf(2000, unwind);
    fmt::print("capture {:.1f} ns, backtrace() {:.0f} ns: {:.0f}x\n", ours, theirs, theirs / ours);
    fmt::print("a call with a frame {:.1f} ns\n", timeOf(100000, emptyFrame));
    fmt::print("a call with a sleeping frame {:.1f} ns\n", timeOf(100000, [] { sleepyFrame(); }));
    frame->site = siteCode(0, false);
    sleepyFrame(timeCaptureBelowSleeper);
  }
  frame->site = FrameWord::returned;
}

[[gnu::noinline]] void descendWithoutFrames(unsigned level) {
  if (level < depth)
    descendWithoutFrames(level + 1);
  else
    fmt::print("capture without the plugin {:.1f} ns\n", timeOf(100000, capture));
  sink = level;
}

} // namespace

int main() {
  const auto paths = std::make_unique<RankPaths>();
  usePathArea(paths.get());
  descend(1);
  const auto callers = std::make_unique<RankCallers>();
  useCallerArea(callers.get());
  descendWithoutFrames(1);
}
