#include "runtime/waiting/WaitLoop.h"

#include "runtime/library/PrivateWorld.h"
#include "runtime/waiting/LongWait.h"
#include "runtime/waiting/StalledThreads.h"

namespace mpilint::waiting {
namespace {

constexpr auto tickInterval = 1ms;
/// From here on a wait is worth the cost of describing it.
constexpr auto stallAfter = 20ms;
constexpr auto updateInterval = 100ms;

} // namespace

bool WaitLoop::pauseSlowly() {
  // Another job may need the processor even where this one has enough.
  constexpr std::uint64_t politeTurns = 4096;
  const bool crowded = placement().oversubscribed;
  if (!drivesProgress_) {
    if (crowded || turns_ % 8 == 0)
      driveProgress();
    else
      relax();
  }
  const bool yields = crowded || (turns_ > politeTurns && turns_ % 32 == 0);
  // Ranks that are done leave their processors to those that are not, as they may in the library.
  if (yields && longWait_ != nullptr && thisThread().current.call == Call::Finalize)
    std::this_thread::sleep_for(100us);
  else if (yields)
    std::this_thread::yield();
  return (yields || turns_ % eagerTurns == 0) && check();
}

bool WaitLoop::check() {
  const auto now = Clock::now();
  if (now < nextTick_)
    return false;
  nextTick_ = now + tickInterval;
  ThreadRecord &thread = thisThread();
  released_ = thread.current.phase == Phase::Added &&
              live().control->isReleased(addedWaitOf(thread.current));
  if (since_ == Clock::time_point{})
    since_ = now;
  if (now - since_ < stallAfter)
    return false;

  if (!stalled_) {
    stalled_ = true;
    thread.need = Need::Nothing;
    nextUpdate_ = now + updateInterval;
    return true;
  }
  // The caller has described its requests by now.
  if (longWait_ == nullptr) {
    live().recordModules();
    captureStack(thread, thread.current.returnAddress);
    StalledThreads::get().enter(thread, need_);
    longWait_ = new LongWait(thread, Reach::Mpi, since_);
  }
  ++thread.polls;
  longWait_->advance(now);
  if (now < nextUpdate_)
    return false;
  nextUpdate_ = now + updateInterval;
  return true;
}

void WaitLoop::endStall() {
  // A loop of the program's is found to have ended only later, perhaps in another wait.
  if (ThreadRecord &thread = thisThread(); need_ != Need::Polling || thread.need == Need::Polling)
    StalledThreads::get().leave(thread);
  delete longWait_;
}

} // namespace mpilint::waiting
