// The views of a whole job that every report carries. Each stays small at any job size.
#pragma once

#include "tools/diagnosis/SnapshotAnalysis.h"

namespace mpilint::diagnosis {

JobSummary summariseJob(const SnapshotAnalysis &analysis);
WaitGraph drawWaits(const SnapshotAnalysis &analysis, const std::vector<const Waiter *> &stuck);
std::vector<TimelineRow> drawTimeline(SnapshotAnalysis &analysis);
StackTree mergeStacks(const SnapshotAnalysis &analysis);
std::vector<PendingRequests> listRequests(SnapshotAnalysis &analysis);
std::vector<Setting> compareSettings(const Snapshot &snapshot);

} // namespace mpilint::diagnosis
