#include "runtime/intercept/ArgumentFaults.h"

#include "runtime/intercept/ErrorHandlers.h"
#include "runtime/options/Options.h"
#include "runtime/record/Control.h"
#include "runtime/record/Recorder.h"

#include <fmt/format.h>

namespace mpilint {
namespace {

Incident incidentOf(Call call, const std::string &fault) {
  return {IncidentKind::InvalidArgument, 0, 0,
          fmt::format("in {} on rank {}, {}", callInfo(call).name, placement.rank, fault)};
}

bool endsJob(MPI_Comm comm) {
  return options.check && errorsAreFatal(comm) && !isSuppressed(IncidentKind::InvalidArgument);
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
  if (options.check)
    warnJob(incident());
  return true;
}

int runUnfollowed(const Intercepted &intercepted, MPI_Comm comm) {
  // MPI 3 raises an error without a communicator on the world, and MPI 4 on MPI_COMM_SELF.
  if ((comm == MPI_COMM_NULL || handleBits(comm) == 0) && endsJob(MPI_COMM_WORLD) &&
      endsJob(MPI_COMM_SELF))
    failJob(incidentOf(intercepted.call, "the communicator is null"));
  return intercepted.callNative();
}

} // namespace mpilint
