// Tells where the ranks' call paths first differed, and which branch made them differ.
#pragma once

#include "runtime/diagnose/Scene.h"

namespace mpilint {

/// Appends remarks to a problem whose parties are filled in. Says nothing if the record shows no
/// parting.
void explainParting(Scene &scene, const Incident &incident, Problem &problem);

/// For an incident of the kind `SlippedCollective`, without the remarks of `explainParting`.
Problem explainSlip(Scene &scene, const Incident &incident);

} // namespace mpilint
