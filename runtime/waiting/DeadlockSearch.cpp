#include "runtime/waiting/DeadlockSearch.h"

#include "runtime/base/FloatEnvironment.h"
#include "runtime/reporting/MpiChannel.h"
#include "runtime/reporting/RaiseIncident.h"
#include "runtime/snapshot/Sightings.h"
#include "runtime/snapshot/Waits.h"

#include <csignal>
#include <set>

// Snapshots hold hash tables, which compute with floats. The program's floating-point settings come
// back before each call of MPI, which may run its reduction functions.
namespace mpilint::waiting {
namespace {

constexpr auto roundInterval = 250ms;
constexpr int confirmationsNeeded = 2;
constexpr int mostRounds = 40;
/// A program that keeps making communicators would otherwise stall on each in turn.
constexpr std::size_t mostSingleReleases = 4;

/// A program that closes all its files loses the lock, and a container hides other processes.
bool isDead(int localRank) {
  return !live().file->isAlive(localRank) && kill(live().rank(localRank).process, 0) != 0 &&
         errno == ESRCH;
}

/// After a mismatch that was let pass, the numbers no longer tell which calls the library pairs.
bool isTrusted(const Waiter &waiter) {
  return !waiter.isInLibrary || !hasSuppressions(IncidentKind::CollectiveMismatch);
}

std::vector<CommunicatorId> addedWaitsAmong(const std::vector<const Waiter *> &stuck) {
  std::set<CommunicatorId> communicators;
  for (const Waiter *waiter : stuck) {
    // One that the library would block too is better left where a deadlock can be proven.
    const Obstacle &obstacle = waiter->obstacles[0];
    if (waiter->isAdded() && (obstacle.unavoidable == nullptr || obstacle.request != nullptr))
      communicators.insert(addedWaitOf(waiter->thread->current));
  }
  return {communicators.begin(), communicators.end()};
}

void release(std::vector<CommunicatorId> communicators) {
  warnJob({.kind = IncidentKind::ReliesOnBuffering,
           .text = "the program relies on a call returning before other ranks have come",
           .cause = communicators.front(),
           .byAllMembers = true});
  const std::size_t before =
      std::ranges::count_if(live().control->released, [](const auto &entry) { return entry != 0; });
  if (before + communicators.size() > mostSingleReleases)
    communicators = {everyCommunicator};
  for (const CommunicatorId id : communicators)
    mpiChannel().releaseEverywhere(id);
}

} // namespace

SnapshotRound::SnapshotRound(Detail detail, Reach reach, bool mayUseFolder)
    : detail_(detail),
      gathering_({.detail = detail}, reach, mayUseFolder, [this](ByteView image) { add(image); }) {}

void SnapshotRound::add(ByteView image) {
  const DefaultFloatEnvironment environment;
  builder_.add(image);
}

std::optional<Snapshot> SnapshotRound::advance() {
  if (!gathering_.advance())
    return std::nullopt;
  gathering_.stop();
  add(packImage(live().file->bytes(), detail_));
  return std::move(builder_).finish();
}

/// A rank that is killed outright, as for want of memory, cannot say so itself.
void DeadlockSearch::checkNeighboursLive() const {
  for (int local = 0; local < std::ssize(placement().localRanks); ++local) {
    RankRecord &rank = live().rank(local);
    if (local == placement().localRank || !isDead(local) || rank.state != RankState::Running ||
        live().control->isEnding() || live().control->saving != Claim::Open)
      continue;
    rank.state = RankState::Crashed;
    recordIncident(IncidentKind::Killed, "was killed, or called _exit", {}, rank);
    reportFatal(reach_);
    abortJob(faultStatus);
  }
}

bool DeadlockSearch::advance(Clock::time_point now) {
  if (!round_) {
    if (now < nextRound_)
      return true;
    if (isChecking())
      checkNeighboursLive();
    // Most long waits are for a rank that is merely late, which an outline is enough to show.
    round_.emplace(suspects_.empty() ? Detail::Outline : Detail::Brief, reach_, mayUseFolder_);
  }
  const std::optional<Snapshot> snapshot = round_->advance();
  if (!snapshot)
    return true;
  round_.reset();
  nextRound_ = Clock::now() + roundInterval;
  suspectsAddedWait_ = std::ssize(snapshot->hosts) < placement().nodeCount;
  const Verdict verdict = judge(*snapshot);
  if (verdict.fault)
    failJob(*verdict.fault, thread_, reach_);
  // Only a thread that can call MPI can release a wait of ours.
  if (!verdict.toRelease.empty() && reach_ == Reach::Mpi)
    release(verdict.toRelease);
  if (verdict.likely && isChecking())
    reportWarning(*verdict.likely, thread_, queryFor(verdict.likely->kind, verdict.likely->cause),
                  reach_);
  return verdict.searchesOn && ++rounds_ < mostRounds;
}

DeadlockSearch::Verdict DeadlockSearch::judge(const Snapshot &snapshot) {
  const DefaultFloatEnvironment environment;
  std::optional<Incident> mismatch;
  if (isChecking() && !hasSuppressions(IncidentKind::CollectiveMismatch))
    mismatch = findMismatch(snapshot);
  if (mismatch && mismatch_ && mismatch->communicator == mismatch_->communicator &&
      mismatch->number == mismatch_->number)
    return {.fault = mismatch};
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
  const auto stuck = waits.stuck(
      {.idleThreadsStay = true, .suspicious = suspects_.empty(), .isSettled = hasStayed});
  if (stuck.empty()) {
    if (thread_.current.phase == Phase::Added &&
        thread_.stillMs > millisecondsOf(options().timeout))
      suspectsAddedWait_ |= std::ranges::count(addedWaitsAmong(waits.stuck({.suspicious = true})),
                                               addedWaitOf(thread_.current)) != 0;
    return {.searchesOn = mismatch.has_value()};
  }

  if (stuck.size() == suspects_.size()) {
    if (std::ranges::any_of(stuck, [&](const Waiter *waiter) {
          return !waiter->isInLibrary &&
                 waiter->thread->polls - suspects_[key(*waiter)].polls < pollsForProof;
        }))
      return {.searchesOn = true};
    ++confirmations_;
  } else {
    confirmations_ = 0;
  }
  if (confirmations_ < confirmationsNeeded) {
    suspects_.clear();
    for (const Waiter *waiter : stuck)
      suspects_[key(*waiter)] = {waiter->thread->calls, waiter->thread->polls};
    return {.searchesOn = true};
  }

  if (isChecking() && !waits.stuck({.addedWaitsHold = false, .isSettled = hasStayed}).empty())
    return {.fault = Incident{.kind = IncidentKind::Deadlock, .text = "ranks wait for each other"}};
  if (std::vector<CommunicatorId> added = addedWaitsAmong(stuck);
      !added.empty() &&
      (!isChecking() ||
       waits.stuck({.addedWaitsHold = false, .idleThreadsStay = true, .isSettled = hasStayed})
           .empty()))
    return {.toRelease = std::move(added)};
  return {.likely = Incident{.kind = IncidentKind::LikelyDeadlock,
                             .text = "ranks seem to wait for each other",
                             .cause = mix(stuck[0]->rank->rank, stuck[0]->thread->calls)}};
}

bool isPollingInVain() {
  std::optional<Snapshot> snapshot;
  for (SnapshotRound round(Detail::Outline, Reach::Mpi, true); !(snapshot = round.advance());)
    std::this_thread::yield();
  const DefaultFloatEnvironment environment;
  const Waits waits(*snapshot);
  // Ranks that look for work from anyone between short pieces of their own are not waiting.
  const auto isSpecific = [](const Waiter &waiter) {
    return waiter.thread->need != Need::Polling ||
           std::ranges::none_of(waiter.obstacles, &Obstacle::anyRank);
  };
  return std::ranges::any_of(
      waits.stuck({.suspicious = true, .isSettled = isSpecific}),
      [](const Waiter *waiter) { return waiter->rank->rank == placement().rank; });
}

} // namespace mpilint::waiting
