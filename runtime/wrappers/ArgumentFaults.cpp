#include "runtime/failures/ErrorHandlers.h"
#include "runtime/record/CallText.h"
#include "runtime/reporting/Notice.h"
#include "runtime/reporting/RaiseIncident.h"

#include "runtime/wrappers/ArgumentFaults.h"

#include <fmt/format.h>

namespace mpilint::wrappers {
namespace {

Incident incidentOf(Call call, const std::string &fault) {
  return {IncidentKind::InvalidArgument, 0, 0,
          fmt::format("in {} on rank {}, {}", callInfo(call).name, placement().rank, fault)};
}

bool endsJob(MPI_Comm comm) {
  return isChecking() && errorHandlers().areFatalOn(comm) &&
         !isSuppressed(IncidentKind::InvalidArgument);
}

} // namespace

bool reportFault(const LocalFault &fault, Call call, MPI_Comm comm, const DataCall &data) {
  const auto incident = [&] {
    return incidentOf(call, describeFault(fault, call, data, knownBufferSizes()));
  };
  if (isRejected(fault, call, data)) {
    if (endsJob(comm))
      failJob(incident());
    return false;
  }
  warnJob(incident());
  return true;
}

void reportAmountsToSelf(const CollectiveCall &call, MPI_Comm comm) {
  if (endsJob(comm))
    failJob({IncidentKind::InvalidArgument, 0, 0,
             fmt::format("rank {} sends itself another amount than it receives in {}",
                         placement().rank, describeCall(call))});
}

int runUnfollowed(const Intercepted &intercepted, const CallScope &scope, MPI_Comm comm) {
  // MPI 3 raises an error without a communicator on the world, and MPI 4 on MPI_COMM_SELF.
  if ((comm == MPI_COMM_NULL || handleBits(comm) == 0) && endsJob(MPI_COMM_WORLD) &&
      endsJob(MPI_COMM_SELF))
    failJob(incidentOf(intercepted.call, "the communicator is null"));
  const int result = intercepted.callNative();
  // What a profiler does with its own communicators in MPI_Finalize is no news.
  if (result == MPI_SUCCESS && comm != MPI_COMM_NULL && !scope.isNested() &&
      callInfo(intercepted.call).movesData())
    noteOnce(Notice::UnseenCommunicator, rankIn(comm) == 0);
  return result;
}

} // namespace mpilint::wrappers
