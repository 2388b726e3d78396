// The views of a whole job that every report carries. Each stays small at any job size.
#pragma once

#include "tools/diagnosis/SnapshotAnalysis.h"

namespace mpilint::diagnosis {

/// Keeps the smallest, which are the odd ones out, and the few largest, which show what is usual.
/// Returns how many it has dropped.
template <class Item> std::size_t keepExtremes(std::vector<Item> &bySize) {
  constexpr std::size_t most = 24;
  constexpr std::size_t largest = 4;
  const std::size_t dropped = bySize.size() - std::min(bySize.size(), most);
  if (dropped != 0)
    bySize.erase(bySize.begin() + (most - largest), bySize.end() - largest);
  return dropped;
}

JobSummary summariseJob(const Snapshot &snapshot);
WaitGraph drawWaits(const SnapshotAnalysis &analysis, const std::vector<const Waiter *> &stuck);
StackTree mergeStacks(const SnapshotAnalysis &analysis);
StackTree mergeStacks(const std::vector<Party> &parties);
/// Those that others wait for, and that wait for nobody.
std::vector<AbsentRank> listAbsentRanks(const SnapshotAnalysis &analysis);
std::vector<PendingRequests> listRequests(SnapshotAnalysis &analysis);
/// Adds a gap if a stack of the report has no line at all.
void noteMissingLines(Report &report);
std::vector<Setting> compareSettings(const Snapshot &snapshot);

} // namespace mpilint::diagnosis
