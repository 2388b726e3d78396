#include "runtime/reporting/RaiseIncident.h"

#include "runtime/library/Mpi.h"

#include <cstdio>

namespace mpilint::reporting {
namespace {

void keepFirst(const IncidentRecord &incident, RankRecord &rank) {
  static constinit std::atomic_flag recorded;
  if (recorded.test_and_set())
    return;
  rank.incident = incident;
  shared(rank.incident.present).store(1);
}

} // namespace

void recordIncident(IncidentKind kind, std::string_view text, const ThreadRecord &thread,
                    RankRecord &rank) {
  IncidentRecord incident = recordOf({kind}, thread);
  incident.text.assign(text);
  keepFirst(incident, rank);
}

void abortJob(int status) {
  PMPI(Abort)(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

void failJob(const Incident &incident, const ThreadRecord &thread, Reach reach) {
  keepFirst(recordOf(incident, thread), *live().self);
  if (ftrylockfile(stdout) == 0) {
    std::fflush(stdout);
    funlockfile(stdout);
  }
  reportFatal(reach);
  abortJob(faultStatus);
}

void failJob(const Incident &incident) {
  unwindHere();
  failJob(incident, thisThread(), Reach::Mpi);
}

bool hasWarned(IncidentKind kind, std::uint64_t cause) {
  const Claim *claim = live().control->claimOf(queryFor(kind, cause).cause);
  return claim == nullptr || claim->isPrinted();
}

void warnJob(const Incident &incident, Reach reach) {
  if (!isChecking())
    return;
  const ThreadRecord &thread = thisThread();
  const std::uint64_t cause = incident.cause != 0 ? incident.cause
                              : incident.byAllMembers
                                  ? mix(incident.communicator, incident.number)
                                  : causeAt(thread.current.returnAddress, thread.current.call);
  if (hasWarned(incident.kind, cause) || isSuppressed(incident.kind))
    return;
  unwindHere();
  reportWarning(incident, thread, queryFor(incident.kind, cause), reach);
}

} // namespace mpilint::reporting
