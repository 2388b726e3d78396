#include "runtime/record/Patience.h"

#include "runtime/diagnose/Activity.h"
#include "runtime/options/Options.h"
#include "runtime/record/Control.h"
#include "runtime/record/Inspection.h"
#include "runtime/record/Process.h"
#include "runtime/record/SafeText.h"
#include "runtime/record/Timeout.h"

#include <cmath>
#include <fmt/format.h>

namespace mpilint {

using namespace record;
using namespace std::chrono_literals;

namespace {

constexpr auto tickInterval = 1ms;
/// From here on a wait is worth the cost of describing it.
constexpr auto stallAfter = 20ms;
constexpr auto updateInterval = 100ms;
constexpr auto inspectionLease = 1s;

/// A search costs more in a larger job. Later nodes leave it to the earlier ones, if those wait
/// too.
Clock::duration inspectionDelay() {
  return 250ms + placement.size * 15us + std::lround(std::log2(placement.node + 1) * 50) * 1ms;
}

/// A thread that takes whatever comes may rightly wait for the whole run.
bool mayBeListener(const ThreadRecord &thread) {
  if (thread.current.communicator != 0)
    return false;
  bool fromAnyone = false;
  live.forEach<RequestChunk>(placement.localRank, ChunkKind::Requests, [&](const auto &requests) {
    for (const RequestRecord &request : requests)
      fromAnyone |= request.waiter == thread.index + 1 && request.peer == anyPeer &&
                    request.direction != Direction::Collective;
  });
  return fromAnyone || placement.threadMultiple || thread.need == Need::Polling;
}

} // namespace

bool Patience::pauseSlowly() {
  // Another job may need the processor even where this one has enough.
  constexpr std::uint64_t politeTurns = 4096;
  const bool crowded = placement.oversubscribed;
  if (!drivesProgress_) {
    if (crowded || turns_ % 8 == 0)
      driveProgress();
    else
      relax();
  }
  const bool yields = crowded || (turns_ > politeTurns && turns_ % 32 == 0);
  if (yields)
    std::this_thread::yield();
  return (yields || turns_ % eagerTurns == 0) && check();
}

bool Patience::check() {
  const auto now = Clock::now();
  if (now < nextTick_)
    return false;
  nextTick_ = now + tickInterval;
  ThreadRecord &thread = thisThread();
  NodeControl &control = *live.control;
  released_ =
      thread.current.phase == Phase::Added && control.isReleased(thread.current.communicator);
  if (since_ == Clock::time_point{})
    since_ = now;
  if (now - since_ < stallAfter)
    return false;

  if (!stalled_) {
    stalled_ = true;
    nextInspection_ = since_ + inspectionDelay();
    thread.need = Need::Nothing;
    nextUpdate_ = now + updateInterval;
    return true;
  }
  if (thread.need == Need::Nothing)
    beginStall();
  ++thread.polls;
  thread.stillMs = std::chrono::duration_cast<std::chrono::milliseconds>(now - since_).count();
  thread.stillCalls = thread.calls;
  serveOtherNodes();
  if (control.helpWanted && !control.isEnding())
    reportFatal(Reach::Mpi);
  if (!control.isEnding()) {
    if (need_ != Need::Polling)
      inspect(now);
    if (live.watching && !timedOut_ && now - since_ > options.timeout)
      checkTimeout(now);
  }
  if (now < nextUpdate_)
    return false;
  nextUpdate_ = now + updateInterval;
  if (need_ != Need::Polling)
    control.waitedAt = now;
  if (placement.threadMultiple)
    thread.alone = allThreadsAreInMpi(placement.localRank) ? 1 : 0;
  return true;
}

/// The caller has described its requests by now, so no reader sees a need without them.
void Patience::beginStall() {
  ThreadRecord &thread = thisThread();
  thread.alone = 0;
  recordModules();
  captureStack(thread, thread.current.returnAddress);
  shared(thread.need).store(need_);
}

void Patience::inspect(Clock::time_point now) {
  NodeControl &control = *live.control;
  if (inspection_ == nullptr) {
    if (now < nextInspection_)
      return;
    const auto interval = std::min<Clock::duration>(now - since_, 8 * inspectionDelay());
    if (now - control.inspectedAt.load() > interval / 2) {
      auto until = control.inspectingUntil.load();
      if (until > now ||
          !control.inspectingUntil.compare_exchange_strong(until, now + inspectionLease))
        return;
      control.inspectedAt = now;
      inspection_ = new Inspection;
    }
    nextInspection_ = now + interval;
    return;
  }
  control.inspectingUntil = now + inspectionLease;
  if (!inspection_->advance(now)) {
    delete std::exchange(inspection_, nullptr);
    control.inspectingUntil = now;
  }
}

void Patience::checkTimeout(Clock::time_point now) {
  const ThreadRecord &thread = thisThread();
  if (now - live.control->movedAt.load() < options.timeout && mayBeListener(thread))
    return;
  timedOut_ = true;
  if (!isSuppressed(IncidentKind::LateRank) && (need_ != Need::Polling || isPollingInVain()))
    reportedLate_ = reportTimeout(*live.self, thread, since_, Reach::Mpi);
}

void Patience::endStall() {
  ThreadRecord &thread = thisThread();
  if (thread.need == need_)
    shared(thread.need).store(Need::Nothing);
  if (inspection_ != nullptr) {
    delete inspection_;
    live.control->inspectingUntil = Clock::now();
  }
  if (need_ == Need::Polling)
    return;
  if (reportedLate_)
    writeAll(STDERR_FILENO,
             fmt::format("mpi-lint: note: the late ranks arrived after all; rank {} waited {}\n",
                         placement.rank, durationText(thread.stillMs)));
}

} // namespace mpilint
