// Compares the recorded collectives of a communicator's members, and tells how they differ.
#pragma once

#include "runtime/snapshot/Sightings.h"
#include "tools/diagnosis/SymbolizedSnapshot.h"

#include <optional>

namespace mpilint::diagnosis {

/// For an incident of the kind `CollectiveMismatch` or `TypeMismatch`. The fault may lie in an
/// earlier call than the one that noticed it, so `incident` is moved there. Gives nothing if the
/// record no longer shows it.
std::optional<Problem> explainMismatch(SymbolizedSnapshot &places, Incident &incident);

} // namespace mpilint::diagnosis
