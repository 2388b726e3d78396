#include "runtime/record/Inspection.h"

#include "runtime/diagnose/Mismatch.h"
#include "runtime/diagnose/Waits.h"
#include "runtime/options/Options.h"
#include "runtime/record/Control.h"
#include "runtime/record/Recorder.h"
#include "runtime/record/Reporting.h"

#include <csignal>
#include <set>

namespace mpilint::record {

using namespace std::chrono_literals;

namespace {

constexpr auto roundInterval = 250ms;
constexpr int confirmationsNeeded = 2;
constexpr int mostRounds = 40;
constexpr std::uint32_t leastPolls = 10;
/// A program that keeps making communicators would otherwise stall on each in turn.
constexpr std::size_t mostSingleReleases = 4;

/// A program that closes all its files loses the lock, and a container hides other processes.
bool isDead(int localRank) {
  return !live.file->isAlive(localRank) && kill(live.rank(localRank).process, 0) != 0 &&
         errno == ESRCH;
}

/// A rank that is killed outright, as for want of memory, cannot say so itself.
void checkNeighboursLive() {
  for (int local = 0; local < std::ssize(placement.localRanks); ++local) {
    RankRecord &rank = live.rank(local);
    if (local == placement.localRank || !isDead(local) || rank.state != RankState::Running ||
        live.control->isEnding() || live.control->saving != Claim::Open)
      continue;
    rank.state = RankState::Crashed;
    recordIncident(IncidentKind::Killed, "was killed, or called _exit", {}, 0, 0, rank);
    reportFatal(Reach::Mpi);
    abortJob(faultStatus);
  }
}

/// After a mismatch that was let pass, the numbers no longer tell which calls the library pairs.
bool isTrusted(const Waiter &waiter) {
  return !waiter.isInLibrary || !hasSuppressions(IncidentKind::CollectiveMismatch);
}

constexpr const char *deadlockText = "ranks wait for each other";

void release(const std::vector<const Waiter *> &stuck) {
  std::set<CommunicatorId> communicators;
  for (const Waiter *waiter : stuck) {
    // One that the library would block too is better left where a deadlock can be proven.
    if (waiter->isAdded() && waiter->obstacles[0].unavoidable == nullptr)
      communicators.insert(waiter->thread->current.communicator);
  }
  if (communicators.empty())
    return;
  warnJob({.kind = IncidentKind::ReliesOnBuffering,
           .text = "the program relies on a collective returning before all members have come",
           .cause = *communicators.begin(),
           .byAllMembers = true});
  const std::size_t before =
      std::ranges::count_if(live.control->released, [](const auto &entry) { return entry != 0; });
  if (before + communicators.size() > mostSingleReleases)
    communicators = {everyCommunicator};
  for (const CommunicatorId id : communicators)
    releaseEverywhere(id);
}

} // namespace

bool Inspection::advance(Clock::time_point now) {
  if (!gathering_) {
    if (now < nextRound_)
      return true;
    if (live.watching)
      checkNeighboursLive();
    builder_.emplace().add(packImage(live.file->bytes(), Detail::Brief));
    gathering_.emplace(Query{}, [this](ByteView image) { builder_->add(image); });
  }
  if (!gathering_->advance())
    return true;
  gathering_.reset();
  nextRound_ = Clock::now() + roundInterval;
  return judge(std::move(*builder_).finish()) && ++rounds_ < mostRounds;
}

bool Inspection::judge(const Snapshot &snapshot) {
  std::optional<Incident> mismatch;
  if (live.watching && !hasSuppressions(IncidentKind::CollectiveMismatch))
    mismatch = findMismatch(snapshot);
  if (mismatch && mismatch_ && mismatch->communicator == mismatch_->communicator &&
      mismatch->number == mismatch_->number)
    failJob(*mismatch);
  mismatch_ = mismatch;

  const auto key = [](const Waiter &waiter) {
    return std::pair(waiter.rank->rank, waiter.thread->index);
  };
  const auto hasStayed = [&](const Waiter &waiter) {
    const auto before = suspects_.find(key(waiter));
    return isTrusted(waiter) &&
           (suspects_.empty() ||
            (before != suspects_.end() && before->second.calls == waiter.thread->calls));
  };
  const Waits waits(snapshot);
  const auto stuck = waits.stuck({.isSettled = hasStayed});
  if (stuck.empty())
    return mismatch.has_value();

  if (stuck.size() == suspects_.size()) {
    if (std::ranges::any_of(stuck, [&](const Waiter *waiter) {
          return !waiter->isInLibrary &&
                 waiter->thread->polls - suspects_[key(*waiter)].polls < leastPolls;
        }))
      return true;
    ++confirmations_;
  } else {
    confirmations_ = 0;
  }
  if (confirmations_ < confirmationsNeeded) {
    suspects_.clear();
    for (const Waiter *waiter : stuck)
      suspects_[key(*waiter)] = {waiter->thread->calls, waiter->thread->polls};
    return true;
  }

  if (live.watching && !waits.stuck({.addedWaitsHold = false, .isSettled = hasStayed}).empty())
    failJob({.kind = IncidentKind::Deadlock, .text = deadlockText});
  release(stuck);
  return false;
}

void failIfLibraryIsDeadlocked(std::chrono::milliseconds age) {
  SnapshotBuilder builder;
  builder.add(packImage(live.file->bytes(), Detail::Brief));
  const Snapshot snapshot = std::move(builder).finish();
  const Waits waits(snapshot);
  // All these were in their present calls at one instant, so the copy cannot have torn them apart.
  const auto hasStayed = [&](const Waiter &waiter) {
    return waiter.isInLibrary && isTrusted(waiter) && waiter.thread->stillMs >= age.count();
  };
  const auto stuck = waits.stuck({.addedWaitsHold = false, .isSettled = hasStayed});
  if (stuck.empty())
    return;
  ThreadRecord thread;
  thread.index = stuck[0]->thread->index;
  recordIncident(IncidentKind::Deadlock, deadlockText, thread, 0, 0,
                 live.rank(placement.localRankOfRank[stuck[0]->rank->rank]));
  reportFatal(Reach::Folder);
  abortJob(faultStatus);
}

bool isPollingInVain() {
  SnapshotBuilder builder;
  builder.add(packImage(live.file->bytes(), Detail::Brief));
  for (Gathering gathering({}, [&](ByteView image) { builder.add(image); }); !gathering.advance();)
    std::this_thread::yield();
  const Snapshot snapshot = std::move(builder).finish();
  const Waits waits(snapshot);
  // Ranks that look for work from anyone between short pieces of their own are not waiting.
  const auto isSpecific = [](const Waiter &waiter) {
    return waiter.thread->need != Need::Polling ||
           std::ranges::none_of(waiter.obstacles, &Obstacle::anyRank);
  };
  return std::ranges::any_of(
      waits.stuck({.suspicious = true, .isSettled = isSpecific}),
      [](const Waiter *waiter) { return waiter->rank->rank == placement.rank; });
}

} // namespace mpilint::record
