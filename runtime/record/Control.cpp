#include "runtime/record/Control.h"

#include "runtime/agree/Hash.h"
#include "runtime/diagnose/Diagnose.h"
#include "runtime/diagnose/Records.h"
#include "runtime/diagnose/Scene.h"
#include "runtime/diagnose/Suppressions.h"
#include "runtime/diagnose/Text.h"
#include "runtime/options/Options.h"
#include "runtime/record/Process.h"
#include "runtime/record/Recorder.h"
#include "runtime/record/Reporting.h"
#include "runtime/record/SafeText.h"

#include <cmath>
#include <fmt/format.h>
#include <fstream>
#include <mutex>
#include <sys/ioctl.h>
#include <sys/stat.h>

namespace mpilint {

using namespace record;
using namespace std::chrono_literals;

namespace {

const Suppressions *suppressions = nullptr;

bool matches(IncidentKind kind, const Stack &stack) {
  return std::ranges::any_of(stack, [&](const StackFrame &frame) {
    return suppressions->matches(kind, frame.function) || suppressions->matches(kind, frame.file);
  });
}

bool isOwnStackSuppressed(IncidentKind kind, const ThreadRecord &own) {
  SnapshotBuilder builder;
  builder.add(live.file->bytes());
  const Snapshot snapshot = std::move(builder).finish();
  Scene scene(snapshot);
  for (const ThreadSnapshot &thread : snapshot.rank(placement.rank)->threads) {
    if (thread.index != own.index)
      continue;
    return matches(kind, scene.stackOf(thread)) ||
           std::ranges::any_of(thread.unwound, [&](Address address) {
             return moduleOf(address) < snapshot.modules.size() &&
                    suppressions->matches(kind, snapshot.modules[moduleOf(address)].path);
           });
  }
  return false;
}

bool isPrinted(const Claim &claim) { return claim.state.load().stage == Claim::Printed; }

/// A launcher may drop what it has not read from the pipe when the job aborts.
void drainErrors() {
  if (struct stat status{}; fstat(STDERR_FILENO, &status) == 0 && S_ISFIFO(status.st_mode))
    sleepUntil(
        [] {
          int unread = 0;
          return ioctl(STDERR_FILENO, FIONREAD, &unread) != 0 || unread == 0;
        },
        5s);
}

/// Every node that comes saves its image, and the first reads them all.
std::optional<Snapshot> meetInFolder(std::uint64_t cause, bool &saved) {
  const RunFolder folder(live.runFolder);
  saved = folder.save(live.file->bytes());
  if (!folder.claim(cause))
    return std::nullopt;
  if (saved) {
    std::this_thread::sleep_for(1s);
    return readRecord(live.runFolder);
  }
  SnapshotBuilder builder;
  builder.add(live.file->bytes());
  return std::move(builder).finish();
}

/// Null if another node reports this cause.
std::optional<Snapshot> collect(Claim &claim, const Query &query, Reach reach, bool &saved) {
  settle(query.endsJob ? 300ms : 100ms);
  if (reach == Reach::Folder && placement.nodeCount > 1) {
    Claim::State ours{placement.node, Claim::Gathering};
    if (!claim.state.compare_exchange_strong(ours, {placement.node, Claim::Committed}))
      return std::nullopt;
    return meetInFolder(query.cause, saved);
  }

  std::optional<RunFolder> folder;
  if (query.endsJob)
    folder.emplace(live.runFolder);
  SnapshotBuilder builder;
  const auto add = [&](ByteView image) {
    builder.add(image);
    return folder && folder->save(image);
  };
  saved = add(packImage(live.file->bytes(), Detail::Full));
  if (!gatherFor(claim, query, add) || (folder && placement.nodeCount > 1 && !folder->claim(0)))
    return std::nullopt;
  return std::move(builder).finish();
}

template <class Done> void waitServing(Reach reach, Clock::duration limit, Done done) {
  sleepUntil(
      [&] {
        if (reach == Reach::Mpi) {
          driveProgress();
          serveOtherNodes();
        }
        return done();
      },
      limit);
}

} // namespace

Clock::duration record::reportLimit() { return 10s + placement.size * 500us; }

void record::recordIncident(IncidentKind kind, std::string_view text, const ThreadRecord &thread,
                            CommunicatorId communicator, std::uint64_t number, RankRecord &rank) {
  static constinit std::atomic_flag recorded;
  if (recorded.test_and_set())
    return;
  IncidentRecord &incident = rank.incident;
  incident.kind = kind;
  incident.text.assign(text);
  incident.thread = thread.index;
  incident.communicator = communicator;
  incident.number = number;
  shared(incident.present).store(1);
}

void record::unwindHere() {
  ThreadRecord &thread = thisThread();
  recordModules();
  if (thread.stackCalls == thread.calls && thread.need != Need::Polling)
    return;
  // A thread is not told when it has stopped polling.
  if (thread.stackCalls != thread.calls && thread.need == Need::Polling)
    thread.need = Need::Nothing;
  captureStack(thread, thread.current.phase != Phase::Outside ? thread.current.returnAddress : 0);
}

bool record::stake(Claim &claim) {
  Claim::State open;
  return claim.state.compare_exchange_strong(open, {placement.node, Claim::Gathering});
}

bool record::gatherFor(Claim &claim, const Query &query,
                       const std::function<void(ByteView)> &onImage) {
  const auto isLost = [&] { return claim.state.load().node != placement.node; };
  if (placement.nodeCount > 1) {
    // When all nodes have the same news, the lowest has asked before the others begin.
    waitServing(Reach::Mpi, std::lround(std::log2(placement.node + 1) * 30) * 1ms, isLost);
    if (isLost())
      return false;
    Gathering gathering(query, onImage);
    while (!gathering.advance() && !isLost())
      std::this_thread::sleep_for(200us);
    if (gathering.isRefused()) {
      claim.state = {-1, Claim::Gathering};
      return false;
    }
  }
  Claim::State ours{placement.node, Claim::Gathering};
  return claim.state.compare_exchange_strong(ours, {placement.node, Claim::Committed});
}

bool record::publish(const Snapshot &snapshot, bool saved) {
  Report report = diagnose(snapshot);
  std::erase_if(report.problems, [](const Problem &problem) {
    return problem.severity == Severity::Warning && hasSuppressions(problem.kind) &&
           std::ranges::any_of(problem.parties, [&](const Party &party) {
             return matches(problem.kind, party.stack);
           });
  });
  if (report.problems.empty())
    return false;
  if (saved)
    report.savedAt = live.runFolderName;
  else if (report.problems[0].severity == Severity::Error)
    report.gaps.push_back(fmt::format(
        "The record could not be saved in {}{}.", live.runFolderName,
        live.file->path().empty() ? "" : "; 'mpi-lint report' on this node reads its part"));
  writeAll(STDERR_FILENO, problemsText(report, {.colour = wantsColour(STDERR_FILENO)}));
  drainErrors();
  return true;
}

void record::reportFatal(Reach reach) {
  NodeControl &control = *live.control;
  Claim &claim = control.fatal;
  if (reach == Reach::Folder && placement.nodeCount > 1) {
    control.helpWanted = true;
    sleepUntil([&] { return control.isEnding(); }, 300ms);
  }
  if (stake(claim)) {
    bool saved = false;
    const auto snapshot = collect(claim, {.purpose = Query::Report, .endsJob = true}, reach, saved);
    if (saved)
      live.file->remove();
    if (snapshot) {
      publish(*snapshot, saved);
      claim.state = {placement.node, Claim::Printed};
      return;
    }
  }
  // The launcher would kill the rank that is reporting, which ends the job itself.
  waitServing(reach, reportLimit(),
              [&] { return isPrinted(claim) && claim.state.load().node == placement.node; });
}

bool record::reportWarning(const RaisedIncident &raised, Query query, Reach reach) {
  Claim *claim = live.control->claimOf(query.cause);
  if (claim == nullptr || isPrinted(*claim))
    return false;
  if (stake(*claim)) {
    bool saved = false;
    query.purpose = Query::Report;
    if (auto snapshot = collect(*claim, query, reach, saved)) {
      snapshot->incidents = {raised};
      const bool printed = publish(*snapshot, saved);
      claim->state = {placement.node, Claim::Printed};
      return printed;
    }
  }
  // The report should find the members in the call that it is about, and the job still there.
  waitServing(reach, raised.incident.byAllMembers ? 2s : 0s, [&] { return isPrinted(*claim); });
  return false;
}

void record::abortJob(int status) {
  PMPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

void loadSuppressions() {
  if (options.suppressions.empty())
    return;
  std::ifstream file(options.suppressions);
  std::string text;
  if (std::getline(file, text, '\0'); !file.eof())
    throw OptionError(fmt::format("cannot read the suppressions in '{}': {}", options.suppressions,
                                  file ? "it is not text" : std::strerror(errno)));
  suppressions = new Suppressions(text, options.suppressions);
}

bool record::hasSuppressions(IncidentKind kind) {
  return suppressions != nullptr && suppressions->mentions(kind);
}

bool isSuppressed(IncidentKind kind) {
  if (!hasSuppressions(kind))
    return false;
  unwindHere();
  const ThreadRecord &thread = thisThread();
  std::uint64_t key = static_cast<std::uint64_t>(kind);
  for (const std::uint64_t address : std::span(thread.stack).first(thread.stackDepth))
    key = mix(key, address);

  static constinit std::mutex mutex;
  static auto &verdicts = *new std::unordered_map<std::uint64_t, bool>;
  const std::lock_guard lock(mutex);
  const auto [verdict, isNew] = verdicts.try_emplace(key);
  if (isNew)
    verdict->second = isOwnStackSuppressed(kind, thread);
  return verdict->second;
}

void failJob(const Incident &incident, int status) {
  unwindHere();
  recordIncident(incident.kind, incident.text, thisThread(), incident.communicator,
                 incident.number);
  if (ftrylockfile(stdout) == 0) {
    std::fflush(stdout);
    funlockfile(stdout);
  }
  reportFatal(Reach::Mpi);
  abortJob(status);
}

void warnJob(const Incident &incident) {
  if (!live.watching)
    return;
  const ThreadRecord &thread = thisThread();
  // Address randomisation leaves the offset within a page alone.
  constexpr std::uint64_t pageOffset = 0xfff;
  const std::uint64_t cause = incident.cause != 0 ? incident.cause
                              : incident.byAllMembers
                                  ? mix(incident.communicator, incident.number)
                                  : mix(thread.current.returnAddress & pageOffset,
                                        static_cast<std::uint64_t>(thread.current.call));
  const Query query{.cause = mix(cause, static_cast<std::uint64_t>(incident.kind)) | 1};
  if (const Claim *claim = live.control->claimOf(query.cause);
      claim == nullptr || isPrinted(*claim) || isSuppressed(incident.kind))
    return;
  unwindHere();
  reportWarning({incident, false, placement.rank, thread.index}, query, Reach::Mpi);
}

} // namespace mpilint
