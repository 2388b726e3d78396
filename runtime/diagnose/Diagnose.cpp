#include "runtime/diagnose/Diagnose.h"

#include "runtime/diagnose/Failures.h"
#include "runtime/diagnose/Hangs.h"
#include "runtime/diagnose/Mismatch.h"
#include "runtime/diagnose/Overview.h"
#include "runtime/diagnose/Parting.h"

#include <cstring>
#include <fmt/format.h>

namespace mpilint {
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
void pointAtCollective(const Situation &situation, const Stuck &stuck, RaisedIncident &raised) {
  const auto consider = [&](const ThreadSnapshot *thread) {
    if (raised.incident.communicator == 0 && thread != nullptr && thread->collective() != nullptr) {
      raised.incident.communicator = thread->current.communicator;
      raised.incident.number = thread->current.number;
    }
  };
  consider(situation.threadOf(raised));
  for (const Waiter *waiter : stuck)
    consider(waiter->thread);
  for (const Waiter &waiter : situation.waits.waiters())
    consider(waiter.thread);
}

Problem explain(Situation &situation, RaisedIncident &raised, const Stuck &stuck,
                const Report &report) {
  const IncidentKind kind = raised.incident.kind;
  if (kind == IncidentKind::CollectiveMismatch || kind == IncidentKind::TypeMismatch)
    if (auto problem = explainMismatch(situation.scene, raised.incident))
      return *problem;
  if (kind == IncidentKind::SlippedCollective)
    return explainSlip(situation.scene, raised.incident);
  if (kind == IncidentKind::FreeOrder)
    return explainFreeOrder(situation, raised);
  if (kind == IncidentKind::LateRank || isCrash(kind) || !stuck.empty())
    pointAtCollective(situation, stuck, raised);
  if ((kind == IncidentKind::Deadlock || kind == IncidentKind::ReliesOnBuffering) && !stuck.empty())
    return explainDeadlock(situation, kind, stuck);
  if (kind == IncidentKind::LateRank)
    return explainLateness(situation, raised);
  if (isCrash(kind))
    return explainCrash(situation, raised, report.settings);
  return explainPlainly(situation, raised);
}

} // namespace

Report diagnose(const Snapshot &snapshot) {
  Situation situation(snapshot);
  std::optional<RaisedIncident> raised;
  if (!snapshot.incidents.empty())
    raised = snapshot.incidents.front();
  const bool released = raised && raised->incident.kind == IncidentKind::ReliesOnBuffering;
  const Stuck stuck = situation.waits.stuck(
      {.addedWaitsHold = released, .isSettled = raised ? nullptr : hasLasted});
  if (!raised && !snapshot.live)
    raised = inferIncident(snapshot, stuck);

  Report report;
  report.job = summariseJob(situation);
  report.waits = drawWaits(situation, stuck);
  report.timeline = drawTimeline(situation);
  report.stacks = mergeStacks(situation);
  report.requests = listRequests(situation);
  report.settings = compareSettings(snapshot);

  // A mismatch that could not be checked beforehand is the cause of what followed it.
  const IncidentKind kind = raised ? raised->incident.kind : IncidentKind::CollectiveMismatch;
  const bool isHang = kind == IncidentKind::Deadlock || kind == IncidentKind::LateRank;
  std::optional<Problem> cause;
  if (raised && raised->fatal && (isHang || isCrash(kind)))
    if (auto mismatch = findMismatch(snapshot))
      if ((cause = explainMismatch(situation.scene, *mismatch))) {
        explainParting(situation.scene, *mismatch, *cause);
        report.problems.push_back(*cause);
      }
  if (raised && !(cause && isHang)) {
    report.problems.push_back(explain(situation, *raised, stuck, report));
    if (!cause)
      explainParting(situation.scene, raised->incident, report.problems.back());
  }

  report.gaps = snapshot.gaps;
  std::ranges::copy(situation.scene.gaps(), std::back_inserter(report.gaps));
  return report;
}

} // namespace mpilint
