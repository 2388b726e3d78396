// The ways a program ends the job itself: MPI_Abort, and exit without MPI_Finalize.
//
// Any library's destructor may still call MPI_Finalize, so an exit is judged only after the last of
// them. MPI no longer works by then, so the other nodes' records are gathered before the first.
#include "runtime/diagnose/Waits.h"
#include "runtime/intercept/Wrap.h"
#include "runtime/record/Process.h"
#include "runtime/record/Recorder.h"
#include "runtime/record/Signals.h"

#include <cstdlib>
#include <fmt/format.h>

namespace mpilint::record {

using namespace std::chrono_literals;

namespace {

constexpr std::uint64_t exitCause = 2;

enum class Speaker : std::uint8_t { FirstOnNode, ThisRank, Another };
Speaker speaker = Speaker::FirstOnNode;
std::vector<Image> *otherNodes = nullptr;

bool isUnexplained() {
  return live.isWatchedProcess() && live.self->state == RankState::Running &&
         !live.control->isEnding();
}

[[gnu::destructor]] void beforeDestructors() {
  if (live.isWatchedProcess())
    live.self->exiting = 1;
  if (!isUnexplained() || reportHandledCrash())
    return;
  if (placement.nodeCount == 1 || thisThread().current.phase != Phase::Outside ||
      reachFromOutside(&thisThread()) != Reach::Mpi)
    return;
  Claim *claim = live.control->claimOf(exitCause);
  if (claim == nullptr)
    return;
  otherNodes = new std::vector<Image>;
  const auto keep = [](ByteView image) { otherNodes->emplace_back(image.begin(), image.end()); };
  const Query query{.purpose = Query::Report, .endsJob = true, .cause = exitCause};
  speaker = stake(*claim) && gatherFor(*claim, query, keep) ? Speaker::ThisRank : Speaker::Another;
  sleepUntil([&] { return serveOtherNodes(), claim->state.load().stage > Claim::Gathering; }, 2s);
}

/// True if a rank was left waiting.
bool reportExit() {
  // The others may be just finishing their last call.
  const auto isExiting = [](int rank) {
    return live.rank(placement.localRankOfRank[rank]).exiting != 0;
  };
  sleepUntil([&] { return std::ranges::all_of(placement.localRanks, isExiting); }, 1s);
  SnapshotBuilder builder;
  std::vector<Image> images = otherNodes != nullptr ? *otherNodes : std::vector<Image>();
  images.push_back(packImage(live.file->bytes(), Detail::Full));
  for (const Image &image : images)
    builder.add(image);
  Snapshot snapshot = std::move(builder).finish();

  // Where all ranks leave together, nothing is lost but good form.
  bool isError = false;
  for (RankSnapshot &rank : snapshot.ranks) {
    if (rank.exiting)
      rank.state = RankState::Exited;
    // Other nodes answered earlier, from inside a call that may have been their last.
    isError |= !rank.exiting && (rank.node == placement.node ||
                                 std::ranges::none_of(rank.threads, &ThreadSnapshot::inCall));
  }
  const bool waiting = std::ranges::any_of(Waits(snapshot).waiters(), [](const Waiter &waiter) {
    return !std::ranges::all_of(waiter.obstacles, &Obstacle::mayClearItself);
  });
  isError |= waiting;
  bool saved = false;
  if (isError) {
    const RunFolder folder(live.runFolder);
    for (const Image &image : images)
      saved = folder.save(image);
  }
  if (saved || !isError)
    live.file->remove();
  for (RaisedIncident &raised : snapshot.incidents)
    raised.fatal = isError;
  publish(snapshot, saved);
  return waiting;
}

void endAbandonedRanks(int status) {
  std::fflush(nullptr);
#ifndef OPEN_MPI
  // MPICH's launcher leaves the other nodes running when a node's last rank exits.
  if (placement.nodeCount > 1)
    abortJob(status != 0 ? status : faultStatus);
#endif
  // Some launchers would call the job a success.
  if (status == 0)
    std::_Exit(faultStatus);
}

void afterDestructors(int status, void *) {
  if (!live.isWatchedProcess() || live.self->state != RankState::Running)
    return;
  ThreadRecord &thread = thisThread();
  recordModules();
  captureStack(thread, 0);
  recordIncident(IncidentKind::MissingFinalize,
                 fmt::format("exited with status {} without calling MPI_Finalize", status), thread);
  live.self->state = RankState::Exited;

  Claim &claim = live.control->fatal;
  if (speaker != Speaker::Another && stake(claim)) {
    const bool waiting = reportExit();
    claim.state = {placement.node, Claim::Printed};
    if (waiting)
      endAbandonedRanks(status);
    return;
  }
  // The launcher kills all as soon as one is gone.
  const auto isPrinted = [&] {
    return claim.state.load().stage == Claim::Printed && claim.state.load().node == placement.node;
  };
  if (!sleepUntil(isPrinted, 3s) && live.control->isEnding())
    sleepUntil(isPrinted, reportLimit());
}

/// Handlers run newest first, and this one is older than the loader's that runs the destructors.
[[gnu::constructor]] void watchExit() { on_exit(afterDestructors, nullptr); }

/// The program has given its own reason, so nothing is printed; the node's file stays.
template <class Invoked> int onAbort(const Invoked &invoked) {
  if (isUnexplained() && !reportHandledCrash()) {
    const CallScope scope(Call::Abort, invoked.caller);
    unwindHere();
    recordIncident(IncidentKind::Killed,
                   fmt::format("called MPI_Abort with code {}", std::get<1>(invoked.arguments)),
                   scope.thread());
    live.self->state = RankState::Aborted;
    stake(live.control->fatal);
    return invoked.callNative();
  }
  return invoked.callNative();
}

} // namespace
} // namespace mpilint::record

MPILINT_DEFINE(mpilint::record::onAbort, MPI_Abort, Abort, 2)
