// What the ranks found together in MPI_Finalize, as the helper that words it is told.
#pragma once

#include "runtime/record/Incident.h"

namespace mpilint::record {

/// Fewer live handles than this from one place are no news.
inline constexpr std::uint32_t manyHandles = 1000;

/// It travels as the number of an incident of this kind, which stands for all that is left over.
struct FinalAudit {
  static constexpr IncidentKind kind = IncidentKind::UnfinishedRequest;

  std::uint32_t oddTypeBuckets = 0; ///< A bit for each traffic bucket whose types do not cancel.
  std::uint32_t fewestLeaked = 0;   ///< How many handles from one place make a leak.
};

} // namespace mpilint::record
