// Tells where the ranks' call paths first differed, and which branch made them differ.
#pragma once

#include "tools/diagnosis/SymbolizedSnapshot.h"

namespace mpilint::diagnosis {

/// Appends remarks to a problem whose parties are filled in. Says nothing if the record shows no
/// parting.
void explainParting(SymbolizedSnapshot &places, const Incident &incident, Problem &problem);

/// For an incident of the kind `SlippedCollective`, without the remarks of `explainParting`.
Problem explainSlip(SymbolizedSnapshot &places, const Incident &incident);

} // namespace mpilint::diagnosis
