// What a job has left behind in MPI_Finalize: one warning for each place.
#pragma once

#include "runtime/record/FinalAudit.h"
#include "tools/diagnosis/SnapshotAnalysis.h"

namespace mpilint::diagnosis {

std::vector<Problem> explainLeftovers(SnapshotAnalysis &analysis, FinalAudit audit);

} // namespace mpilint::diagnosis
