#include "runtime/waiting/LongWait.h"

#include "runtime/record/CallText.h"
#include "runtime/reporting/MpiChannel.h"
#include "runtime/reporting/RaiseIncident.h"
#include "runtime/waiting/StalledThreads.h"
#include "runtime/waiting/Timeout.h"

#include <bit>
#include <fmt/format.h>

namespace mpilint::waiting {
namespace {

constexpr auto searchLease = 1s;
/// Far more than `slack` ever is.
constexpr auto longestTurn = 2s;

/// A search costs more in a larger job. Later nodes leave it to the earlier ones, if those wait
/// too.
Clock::duration searchDelay() {
  return 250ms + placement().size * 15us +
         std::bit_width(static_cast<unsigned>(placement().node)) * 50ms;
}

/// Files are for waits far longer than any that has ended well, so a slow job makes few of them.
Clock::duration folderDelay() {
  return std::min<Clock::duration>(
      std::max<Clock::duration>(1s + placement().nodeCount * 10ms,
                                2 * live().control->longestWait.load()),
      options().timeout / 2);
}

/// A rank in one of our waits can reach the other nodes through MPI, so it has the first word.
bool isRankInWaitLoop(Clock::time_point now) {
  return now - live().control->waitedAt.load() < 500ms;
}

} // namespace

LongWait::LongWait(ThreadRecord &thread, Reach reach, Clock::time_point since)
    : thread_(thread), reach_(reach), need_(thread.need), calls_(thread.calls), since_(since),
      last_(since), nextSearch_(since + searchDelay()) {}

LongWait::~LongWait() {
  NodeControl &control = *live().control;
  if (search_)
    control.searchingUntil = Clock::now();
  if (need_ == Need::Polling)
    return;
  control.longestWait = std::max(control.longestWait.load(), last_ - since_);
  if (reportedLate_)
    writeAll(STDERR_FILENO,
             fmt::format("mpi-lint: note: the late ranks arrived after all; rank {} waited {}\n",
                         placement().rank, durationText(millisecondsOf(last_ - since_))));
}

Clock::duration LongWait::slack(Clock::time_point now) const {
  return search_ ? 10ms : std::clamp<Clock::duration>((now - since_) / 10, 20ms, 200ms);
}

void LongWait::advance(Clock::time_point now) {
  NodeControl &control = *live().control;
  // The clock runs on while a job is suspended or stands in a debugger. A loop of the program's
  // may take as long as it likes, and is reported only as part of a cycle.
  if (now - last_ > longestTurn && need_ != Need::Polling)
    since_ += now - last_;
  last_ = now;
  thread_.stillMs = millisecondsOf(now - since_);
  thread_.stillCalls = calls_;
  if (now >= nextUpdate_ && need_ != Need::Polling) {
    nextUpdate_ = now + 100ms;
    if (reach_ == Reach::Mpi)
      control.waitedAt = now;
    if (placement().threadMultiple)
      StalledThreads::get().updateAlone();
  }
  if (reach_ == Reach::Mpi) {
    mpiChannel().serve();
    if (control.helpWanted && !control.isEnding())
      reportFatal(Reach::Mpi);
  }
  if (control.isEnding())
    return search_.reset();
  // Then the wait ends though nobody has arrived.
  if (thread_.current.phase == Phase::Added && control.isReleased(addedWaitOf(thread_.current)))
    reportedLate_ = false;

  if (search_)
    advanceSearch(now);
  else if (now >= nextSearch_ && isWorthSearching(now))
    beginSearch(now);
  if (!timedOut_ && isOverdue(now)) {
    timedOut_ = true;
    // The report may need the folder channel, which takes one query at a time.
    search_.reset();
    if (!SuppressedStacks::get().holds(IncidentKind::LateRank, thread_) &&
        (need_ != Need::Polling || isPollingInVain()))
      reportedLate_ = reportTimeout(thread_, since_, reach_);
  }
}

bool LongWait::isWorthSearching(Clock::time_point now) const {
  if (reach_ == Reach::Mpi)
    return need_ != Need::Polling;
  // Without a release, every member of a collective had come before the library was called.
  const CommunicatorId communicator = thread_.current.communicator;
  return isChecking() && !isRankInWaitLoop(now) &&
         (need_ != Need::Nothing ||
          (communicator != 0 && live().control->isReleased(communicator)));
}

void LongWait::beginSearch(Clock::time_point now) {
  NodeControl &control = *live().control;
  const Clock::duration waited = now - since_;
  const auto interval = std::min<Clock::duration>(waited, 8 * searchDelay());
  const bool usesFolder = placement().nodeCount > 1 && waited >= folderDelay() &&
                          now - control.folderSearchedAt.load() > waited / 2;
  if (usesFolder || now - control.searchedAt.load() > interval / 2) {
    auto until = control.searchingUntil.load();
    if (until > now || !control.searchingUntil.compare_exchange_strong(until, now + searchLease))
      return;
    control.searchedAt = now;
    if (usesFolder)
      control.folderSearchedAt = now;
    search_.emplace(thread_, reach_, usesFolder);
  }
  nextSearch_ = now + interval;
  if (waited < folderDelay())
    nextSearch_ = std::min(nextSearch_, since_ + folderDelay());
}

void LongWait::advanceSearch(Clock::time_point now) {
  NodeControl &control = *live().control;
  control.searchingUntil = now + searchLease;
  if (search_->advance(now))
    return;
  // Our own wait must not hang a job for good because nothing can be proven.
  if (thread_.current.phase == Phase::Added && reach_ == Reach::Mpi &&
      search_->suspectsAddedWait() && now - since_ > 2 * options().timeout) {
    writeAll(STDERR_FILENO,
             "mpi-lint: note: its own wait may be holding the job up, so mpi-lint no longer makes "
             "this communicator's collectives wait for all members\n");
    mpiChannel().releaseEverywhere(addedWaitOf(thread_.current));
  }
  search_.reset();
  control.searchingUntil = now;
}

bool LongWait::isOverdue(Clock::time_point now) const {
  const Clock::duration excess = now - since_ - options().timeout;
  if (!isChecking() || excess <= 0s ||
      (now - live().control->movedAt.load() < options().timeout && mayBeListener()))
    return false;
  const bool mayAwaitMembers = !options().barrier && thread_.current.communicator != 0 &&
                               !callInfo(thread_.current.call).has(Role::File);
  if (need_ != Need::Nothing || mayAwaitMembers)
    return reach_ == Reach::Mpi || !isRankInWaitLoop(now) || excess > 300ms;
  // Whatever else has timed out tells more. Files may rightly take long.
  return excess > 2s && !isRankInWaitLoop(now) &&
         (options().onTimeout == OnTimeout::Abort ||
          !callInfo(thread_.current.call).has(Role::File));
}

/// A thread that takes whatever comes may rightly wait for the whole run.
bool LongWait::mayBeListener() const {
  if (thread_.current.communicator != 0 || need_ == Need::Nothing)
    return false;
  bool fromAnyone = false;
  live().forEach<RequestChunk>(
      placement().localRank, ChunkKind::Requests, [&](const auto &requests) {
        for (const RequestRecord &request : requests)
          fromAnyone |= request.waiter == thread_.index + 1 && request.peer == anyPeer &&
                        request.direction != Direction::Collective && !request.isEpoch();
      });
  return fromAnyone || placement().threadMultiple || need_ == Need::Polling;
}

} // namespace mpilint::waiting
