#include "runtime/reporting/RaiseIncident.h"

#include "runtime/base/Hash.h"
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

void warnJob(const Incident &incident) {
  if (!isChecking())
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
  if (const Claim *claim = live().control->claimOf(query.cause);
      claim == nullptr || claim->isPrinted() || isSuppressed(incident.kind))
    return;
  unwindHere();
  reportWarning(incident, thread, query, Reach::Mpi);
}

} // namespace mpilint::reporting
