// Lays the ranks' last collectives side by side, for each communicator that matters.
#pragma once

#include "tools/diagnosis/SnapshotAnalysis.h"

namespace mpilint::diagnosis {

/// Its marks are the problems' own, so it cannot contradict them.
std::vector<Timeline> drawTimelines(SnapshotAnalysis &analysis,
                                    const std::vector<Problem> &problems);

} // namespace mpilint::diagnosis
