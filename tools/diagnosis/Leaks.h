// Where the handles that a job holds were made.
#pragma once

#include "tools/diagnosis/SnapshotAnalysis.h"

namespace mpilint::diagnosis {

/// For MPI_Finalize: a warning for each place from which some rank holds at least `fewest`.
std::vector<Problem> explainLeaks(SnapshotAnalysis &analysis, std::uint64_t fewest);

/// Lists the places that hold the most, if the job may have ended for want of handles or memory.
void addHeldHandles(SnapshotAnalysis &analysis, const RaisedIncident &raised, Problem &problem);

} // namespace mpilint::diagnosis
