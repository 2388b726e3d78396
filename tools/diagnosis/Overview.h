// The views of a whole job that every report carries. Each stays small at any job size.
#pragma once

#include "tools/diagnosis/SnapshotAnalysis.h"

namespace mpilint::diagnosis {

JobSummary summariseJob(const SnapshotAnalysis &analysis);
WaitGraph drawWaits(const SnapshotAnalysis &analysis, const std::vector<const Waiter *> &stuck);
std::vector<TimelineRow> drawTimeline(SnapshotAnalysis &analysis);
StackTree mergeStacks(const SnapshotAnalysis &analysis);
StackTree mergeStacks(const std::vector<Party> &parties);
/// Those that others wait for, and that wait for nobody.
std::vector<AbsentRank> listAbsentRanks(const SnapshotAnalysis &analysis);
std::vector<PendingRequests> listRequests(SnapshotAnalysis &analysis);
/// Adds a gap if a stack of the report has no line at all.
void noteMissingLines(Report &report);
std::vector<Setting> compareSettings(const Snapshot &snapshot);

} // namespace mpilint::diagnosis
