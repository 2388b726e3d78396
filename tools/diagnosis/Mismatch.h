// Compares the recorded collectives of a communicator's members, and tells how they differ.
#pragma once

#include "runtime/snapshot/Sightings.h"
#include "tools/diagnosis/SnapshotAnalysis.h"

#include <optional>

namespace mpilint::diagnosis {

/// For an incident of the kind `CollectiveMismatch` or `TypeMismatch`. The fault may lie in an
/// earlier call than the one that noticed it. Gives nothing if the record no longer shows it.
std::optional<Problem> explainMismatch(SnapshotAnalysis &analysis, Incident incident);

} // namespace mpilint::diagnosis
