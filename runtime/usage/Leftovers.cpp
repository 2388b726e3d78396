#include "runtime/usage/Leftovers.h"

#include "runtime/record/FinalAudit.h"
#include "runtime/recorder/LiveHandles.h"
#include "runtime/reporting/MpiChannel.h"
#include "runtime/reporting/RaiseIncident.h"
#include "runtime/usage/Epochs.h"

#include <bit>

namespace mpilint::usage {
namespace {

struct JobSums {
  TrafficSums traffic;
  std::uint64_t uncounted = 0;
  std::uint64_t withLeftovers = 0;
};

bool hasLeftovers(std::uint64_t fewestLeaked) {
  bool isPending = false;
  std::uint64_t handles = LiveHandles::get().count();
  requestTable().forEach([&](const TrackedRequest &entry) {
    isPending |= entry.record->isUnfinished();
    ++handles;
  });
  return isPending || handles >= fewestLeaked || Epochs::get().anyOpen();
}

} // namespace

void warnOfLeftovers() {
  FinalAudit audit{.fewestLeaked = isThorough() ? 1 : manyHandles};
  JobSums sums{Traffic::get().sums(), live().self->uncounted, hasLeftovers(audit.fewestLeaked)};
  MPI_Request request = MPI_REQUEST_NULL;
  PMPI(Iallreduce)(MPI_IN_PLACE, &sums, sizeof sums / sizeof(std::uint64_t), MPI_UINT64_T, MPI_SUM,
                   privateWorld(), &request);
  mpiChannel().complete(request);

  bool isClean = sums.withLeftovers == 0;
  for (int bucket = 0; bucket < trafficBuckets && sums.uncounted == 0; ++bucket) {
    if (static_cast<std::uint32_t>(sums.traffic.unreceived[bucket]) != 0)
      isClean = false;
    else if (sums.traffic.types[bucket] != 0 && sums.traffic.unknownTypes[bucket] == 0)
      audit.oddTypeBuckets |= 1U << bucket;
  }
  if (isClean && audit.oddTypeBuckets == 0)
    return;
  if (placement().rank == 0) {
    unwindHere();
    reportWarning({.kind = FinalAudit::kind,
                   .number = std::bit_cast<std::uint64_t>(audit),
                   .text = "the job left requests, messages, locks or handles behind"},
                  thisThread(), queryFor(FinalAudit::kind, 1), Reach::Mpi);
  }
  PMPI(Ibarrier)(privateWorld(), &request);
  mpiChannel().complete(request);
}

} // namespace mpilint::usage
