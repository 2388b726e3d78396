#include "runtime/failures/Exit.h"

#include "runtime/base/FloatEnvironment.h"
#include "runtime/failures/Crashes.h"
#include "runtime/library/Mpi.h"
#include "runtime/reporting/Gathering.h"
#include "runtime/snapshot/SnapshotBuilder.h"
#include "runtime/snapshot/Waits.h"

#include <cstdlib>
#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/syscall.h>

namespace mpilint::failures {

namespace {

constexpr std::uint64_t exitCause = 2;

/// Looked up early, since a child of `vfork` must not call the loader.
void (*nextExit)(int) = nullptr;

void endAbandonedRanks(int status) {
  std::fflush(nullptr);
#ifndef OPEN_MPI
  // MPICH's launcher leaves the other nodes running when a node's last rank exits.
  if (placement().nodeCount > 1)
    abortJob(status != 0 ? status : faultStatus);
#endif
  // Some launchers would call the job a success.
  if (status == 0)
    std::_Exit(faultStatus);
}

[[gnu::destructor]] void onDestructors() {
  if (isCheckedProcess())
    Exit::get().beforeDestructors();
}

/// Handlers run newest first, and this one is older than the loader's that runs the destructors.
[[gnu::constructor]] void watchExit() {
  const auto onExit = [](int status, void *) {
    if (isCheckedProcess() && live().self->state == RankState::Running)
      Exit::get().afterDestructors(status);
  };
  on_exit(onExit, nullptr);
  nextExit = reinterpret_cast<void (*)(int)>(dlsym(RTLD_NEXT, "_exit"));
}

/// The proper way for a signal handler to end the process, which runs no destructor.
[[noreturn]] void exitAtOnce(int status) {
  if (isUnexplained())
    Crashes::get().reportHandledCrash();
  if (nextExit != nullptr)
    nextExit(status);
  for (;;)
    syscall(SYS_exit_group, status);
}

} // namespace

void Exit::beforeDestructors() {
  live().self->exiting = 1;
  if (!isUnexplained() || Crashes::get().reportHandledCrash())
    return;
  if (placement().nodeCount == 1 || thisThread().current.phase != Phase::Outside ||
      reachFromOutside(&thisThread()) != Reach::Mpi)
    return;
  Claim *claim = live().control->claimOf(exitCause);
  if (claim == nullptr)
    return;
  const auto keep = [&](ByteView image) { images_.emplace_back(image.begin(), image.end()); };
  const Query query{.purpose = Query::Report, .endsJob = true, .cause = exitCause};
  isLeftToAnother_ = !claim->stake() || !gatherFor(*claim, query, Reach::Mpi, keep);
  sleepUntil(
      [&] { return serveOtherNodes(Reach::Mpi), claim->state.load().stage > Claim::Gathering; },
      2s);
}

/// True if a rank was left waiting.
bool Exit::report() {
  const DefaultFloatEnvironment environment;
  // The others may be just finishing their last call.
  const auto isExiting = [](int rank) {
    return live().rank(placement().localRankOfRank[rank]).exiting != 0;
  };
  sleepUntil([&] { return std::ranges::all_of(placement().localRanks, isExiting); }, 1s);
  SnapshotBuilder builder;
  images_.push_back(packImage(live().file->bytes(), Detail::Full));
  for (const Image &image : images_)
    builder.add(image);
  Snapshot snapshot = std::move(builder).finish();

  // Where all ranks leave together, nothing is lost but good form.
  bool isError = false;
  snapshot.takeExitsAsFinal();
  for (const RankSnapshot &rank : snapshot.ranks) {
    // Other nodes answered earlier, from inside a call that may have been their last.
    isError |= !rank.exiting && (rank.node == placement().node ||
                                 std::ranges::none_of(rank.threads, &ThreadSnapshot::inCall));
  }
  const bool waiting = std::ranges::any_of(Waits(snapshot).waiters(), [](const Waiter &waiter) {
    return !std::ranges::all_of(waiter.obstacles, &Obstacle::mayClearItself);
  });
  isError |= waiting;
  std::optional<RunFolder> folder;
  if (isError)
    folder.emplace(live().runFolder.c_str());
  DiagnosisProcess process;
  bool saved = false;
  for (const Image &image : images_)
    saved = process.add(image, folder ? &*folder : nullptr);
  if (saved || !isError)
    live().file->remove();
  publish(process,
          {.task = isError ? DiagnosisRequest::ExitAsError : DiagnosisRequest::ExitAsWarning,
           .saved = saved});
  return waiting;
}

void Exit::afterDestructors(int status) {
  ThreadRecord &thread = thisThread();
  live().recordModules();
  captureStack(thread, 0);
  recordIncident(IncidentKind::MissingFinalize,
                 fmt::format("exited with status {} without calling MPI_Finalize", status), thread);
  live().self->state = RankState::Exited;

  Claim &claim = live().control->fatal;
  if (!isLeftToAnother_ && claim.stake()) {
    const bool waiting = report();
    claim.state = {placement().node, Claim::Printed};
    if (waiting)
      endAbandonedRanks(status);
    return;
  }
  // The launcher kills all as soon as one is gone.
  const auto isPrinted = [&] { return claim.isPrinted() && claim.isOurs(); };
  if (!sleepUntil(isPrinted, 3s) && live().control->isEnding())
    sleepUntil(isPrinted, reportLimit());
}

void noteAbort(int code, const Caller &caller) {
  if (!isUnexplained() || Crashes::get().reportHandledCrash())
    return;
  // Never left, so that the record shows the call.
  static const CallScope &scope = *new CallScope(Call::Abort, caller);
  unwindHere();
  recordIncident(IncidentKind::Killed, fmt::format("called MPI_Abort with code {}", code),
                 scope.thread());
  live().self->state = RankState::Aborted;
  live().control->fatal.stake();
}

} // namespace mpilint::failures

#pragma GCC visibility push(default)
extern "C" {
// NOLINTBEGIN(readability-identifier-naming)
void _exit(int status) { mpilint::failures::exitAtOnce(status); }
void _Exit(int status) noexcept { mpilint::failures::exitAtOnce(status); }
// NOLINTEND(readability-identifier-naming)
}
#pragma GCC visibility pop
