// The views of a whole job that every report carries. Each stays small at any job size.
#pragma once

#include "runtime/diagnose/Situation.h"

namespace mpilint {

JobSummary summariseJob(const Situation &situation);
WaitGraph drawWaits(const Situation &situation, const std::vector<const Waiter *> &stuck);
std::vector<TimelineRow> drawTimeline(Situation &situation);
StackTree mergeStacks(const Situation &situation);
std::vector<PendingRequests> listRequests(Situation &situation);
std::vector<Setting> compareSettings(const Snapshot &snapshot);

} // namespace mpilint
