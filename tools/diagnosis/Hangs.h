// Explains deadlocks and late ranks.
#pragma once

#include "tools/diagnosis/SnapshotAnalysis.h"

namespace mpilint::diagnosis {

/// For `Deadlock` and `ReliesOnBuffering`. There must be a stuck thread.
Problem explainDeadlock(SnapshotAnalysis &analysis, IncidentKind kind,
                        const std::vector<const Waiter *> &stuck);

Problem explainLateness(SnapshotAnalysis &analysis, const RaisedIncident &raised);

} // namespace mpilint::diagnosis
