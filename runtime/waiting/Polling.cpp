#include "runtime/waiting/Polling.h"

#include "runtime/reporting/MpiChannel.h"
#include "runtime/waiting/WaitLoop.h"

#include <sys/resource.h>

namespace mpilint::waiting {
namespace {

/// A run of tests or probes with no other MPI call in between.
struct Polling {
  std::uint64_t calls = 0;
  Clock::time_point windowStart;
  std::uint32_t pollsAtStart = 0;
  rusage usageAtStart{};
  WaitRecord record;
  bool isDescribed = false;
  std::optional<WaitLoop> loop;

  /// Whether the thread has done next to no work of its own between the polls of this window.
  bool endWindow(Clock::time_point now) {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    const auto work = [](const rusage &of) {
      return of.ru_utime.tv_sec * 1s + of.ru_utime.tv_usec * 1us;
    };
    const std::uint32_t polls = threadState.failedPolls - pollsAtStart;
    const bool sleeps = usage.ru_nvcsw - usageAtStart.ru_nvcsw > polls / 2;
    const bool isIdle = work(usage) - work(usageAtStart) < polls * (sleeps ? 200us : 3us);
    windowStart = now;
    pollsAtStart = threadState.failedPolls;
    usageAtStart = usage;
    return isIdle;
  }
};

} // namespace

WaitRecord *notePollSlowly() {
  constexpr auto window = 100ms;
  constexpr std::uint32_t longestRound = 4096;
  static thread_local std::unique_ptr<Polling> polling;
  const auto now = Clock::now();
  if (!polling || polling->calls != thisThread().calls) {
    if (!polling || polling->loop || polling->isDescribed)
      polling = std::make_unique<Polling>();
    polling->calls = thisThread().calls;
    polling->windowStart = now;
    polling->pollsAtStart = 0;
    threadState.pollsToDescribe = 0;
    return nullptr;
  }
  if (now - polling->windowStart > window) {
    const bool isFirst = polling->pollsAtStart == 0;
    if (const bool isIdle = polling->endWindow(now); isIdle && !isFirst && !polling->loop)
      polling->loop.emplace(Need::Polling, true);
    else if (!isIdle)
      polling->loop.reset();
    mpiChannel().serve();
  }
  if (polling->loop && polling->loop->check()) {
    if (!std::exchange(polling->isDescribed, true))
      threadState.pollsToDescribe = longestRound;
    return &polling->record;
  }
  return threadState.pollsToDescribe != 0 && --threadState.pollsToDescribe != 0 ? &polling->record
                                                                                : nullptr;
}

} // namespace mpilint::waiting
