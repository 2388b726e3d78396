// Tells where the ranks' call paths first differed, and which branch made them differ.
#pragma once

#include "tools/diagnosis/Blame.h"

namespace mpilint::diagnosis {

/// Appends remarks to a problem whose parties are filled in. Says nothing if the record shows no
/// parting. Where it shows one, that replaces what was only read from the pattern of the waits.
std::optional<Blame> explainParting(SnapshotAnalysis &analysis, const Incident &incident,
                                    Problem &problem);

/// For an incident of the kind `SlippedCollective`, without the remarks of `explainParting`.
Problem explainSlip(SymbolizedSnapshot &places, const Incident &incident);

} // namespace mpilint::diagnosis
