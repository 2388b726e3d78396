#include "tools/diagnosis/Diagnose.h"

#include "tools/diagnosis/Failures.h"
#include "tools/diagnosis/Hangs.h"
#include "tools/diagnosis/Leftovers.h"
#include "tools/diagnosis/Mismatch.h"
#include "tools/diagnosis/Overview.h"
#include "tools/diagnosis/Parting.h"
#include "tools/diagnosis/Timeline.h"

#include <bit>
#include <cstring>
#include <fmt/format.h>

namespace mpilint::diagnosis {
namespace {

using Stuck = std::vector<const Waiter *>;

/// A record that nobody explained was frozen at some instant; a wait this long was not just begun.
bool hasLasted(const Waiter &waiter) { return waiter.thread->stillMs >= 100; }

/// For a job that ended without a report of its own.
RaisedIncident inferIncident(const Snapshot &snapshot, const Stuck &stuck) {
  if (!stuck.empty())
    return {{IncidentKind::Deadlock}, true, -1};
  const int signal = snapshot.terminatedBy;
  return {{.kind = IncidentKind::Killed,
           .text = signal != 0 ? fmt::format("the job was ended by signal {}", signal)
                               : "the job was killed"},
          true,
          -1};
}

/// So that the search for where paths parted starts from the collective that is stuck.
void pointAtCollective(const SnapshotAnalysis &analysis, const Stuck &stuck,
                       RaisedIncident &raised) {
  const auto consider = [&](const ThreadSnapshot *thread) {
    if (raised.incident.communicator == 0 && thread != nullptr && thread->collective() != nullptr) {
      raised.incident.communicator = thread->current.communicator;
      raised.incident.number = thread->current.number;
    }
  };
  consider(analysis.snapshot.threadOf(raised));
  for (const Waiter *waiter : stuck)
    consider(waiter->thread);
  for (const Waiter &waiter : analysis.waits.waiters())
    consider(waiter.thread);
}

bool isUnprovenDeadlock(IncidentKind kind) {
  return kind == IncidentKind::ReliesOnBuffering || kind == IncidentKind::LikelyDeadlock;
}

Problem explainSymptom(SnapshotAnalysis &analysis, RaisedIncident &raised, const Stuck &stuck,
                       const Report &report) {
  const IncidentKind kind = raised.incident.kind;
  if (kind == IncidentKind::SlippedCollective)
    return explainSlip(analysis.places, raised.incident);
  if (kind == IncidentKind::FreeOrder)
    return explainFreeOrder(analysis, raised);
  if (kind == IncidentKind::LateRank || isCrash(kind) || !stuck.empty())
    pointAtCollective(analysis, stuck, raised);
  if ((kind == IncidentKind::Deadlock || isUnprovenDeadlock(kind)) && !stuck.empty())
    return explainDeadlock(analysis, kind, stuck);
  if (kind == IncidentKind::LateRank)
    return explainLateness(analysis, raised);
  if (isCrash(kind))
    return explainCrash(analysis, raised, report.settings);
  return explainPlainly(analysis, raised);
}

} // namespace

Report diagnose(const Snapshot &snapshot) {
  SnapshotAnalysis analysis(snapshot);
  std::optional<RaisedIncident> raised;
  if (!snapshot.incidents.empty())
    raised = snapshot.incidents.front();
  const bool isUnproven = raised && isUnprovenDeadlock(raised->incident.kind);
  const Stuck stuck = analysis.waits.stuck({.addedWaitsHold = isUnproven,
                                            .idleThreadsStay = isUnproven,
                                            .isSettled = raised ? nullptr : hasLasted});
  if (!raised && !snapshot.live)
    raised = inferIncident(snapshot, stuck);

  Report report;
  report.job = summariseJob(snapshot);
  // Ranks that wait for one that has died are in no deadlock.
  report.waits = drawWaits(analysis, raised && isCrash(raised->incident.kind) ? Stuck() : stuck);
  report.stacks = mergeStacks(analysis);
  report.requests = listRequests(analysis);
  report.absent = listAbsentRanks(analysis);
  report.settings = compareSettings(snapshot);

  // A mismatch that could not be checked beforehand is the cause of what followed it.
  const IncidentKind kind = raised ? raised->incident.kind : IncidentKind::CollectiveMismatch;
  const bool isHang = kind == IncidentKind::Deadlock || kind == IncidentKind::LateRank;
  std::optional<Problem> cause;
  if (raised && (kind == IncidentKind::CollectiveMismatch || kind == IncidentKind::TypeMismatch))
    cause = explainMismatch(analysis, raised->incident);
  else if (raised && raised->fatal && (isHang || isCrash(kind)))
    if (const auto mismatch = findMismatch(snapshot))
      cause = explainMismatch(analysis, *mismatch);
  if (cause)
    report.problems.push_back(*cause);
  if (kind == FinalAudit::kind) {
    report.problems =
        explainLeftovers(analysis, std::bit_cast<FinalAudit>(raised->incident.number));
  } else if (raised && (!cause || isCrash(kind))) {
    report.problems.push_back(explainSymptom(analysis, *raised, stuck, report));
    if (!cause)
      explainParting(analysis, raised->incident, report.problems.back());
  }

  for (Problem &problem : report.problems)
    explainInPythonTerms(snapshot, problem);
  report.timelines = drawTimelines(analysis, report.problems);

  report.gaps = snapshot.gaps;
  std::ranges::copy(analysis.places.gaps(), std::back_inserter(report.gaps));
  noteMissingLines(report);
  return report;
}

} // namespace mpilint::diagnosis
