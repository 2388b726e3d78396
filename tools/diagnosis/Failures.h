// Explains what one rank did: a crash, a fatal MPI error, a bad call, a free out of order.
#pragma once

#include "tools/diagnosis/SnapshotAnalysis.h"

namespace mpilint::diagnosis {

bool isCrash(IncidentKind kind);

/// The failing rank, the other ranks, the MPI library and its settings.
Problem explainCrash(SnapshotAnalysis &analysis, const RaisedIncident &raised,
                     const std::vector<Setting> &settings);

Problem explainFreeOrder(SnapshotAnalysis &analysis, RaisedIncident &raised);

/// The incident's own text, with the threads that it concerns.
Problem explainPlainly(SnapshotAnalysis &analysis, const RaisedIncident &raised);

} // namespace mpilint::diagnosis
