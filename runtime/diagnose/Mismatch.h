// Compares the recorded collectives of a communicator's members, and tells how they differ.
#pragma once

#include "runtime/diagnose/Scene.h"

#include <optional>

namespace mpilint {

/// The earliest collective in the threads' histories at which members made calls that do not match.
/// It explains a hang or a crash in a call that could not be checked beforehand.
std::optional<Incident> findMismatch(const Snapshot &snapshot);

/// For an incident of the kind `CollectiveMismatch` or `TypeMismatch`. The fault may lie in an
/// earlier call than the one that noticed it, so `incident` is moved there. Gives nothing if the
/// record no longer shows it.
std::optional<Problem> explainMismatch(Scene &scene, Incident &incident);

} // namespace mpilint
