// Picks the two groups of ranks whose comparison tells most, and words what it tells.
#pragma once

#include "tools/diagnosis/PathGroups.h"
#include "tools/diagnosis/SnapshotAnalysis.h"
#include "tools/diagnosis/Suspects.h"

namespace mpilint::diagnosis {

struct Accusation {
  Blame blame;
  std::array<const PathGroup *, 2> groups{}; ///< The sides that the blame speaks of.
};

/// Nothing unless the record shows a branch of the user's own, or narrows it down to one place.
std::optional<Accusation> accuse(SnapshotAnalysis &analysis, const Meeting &meeting,
                                 bool haveSwapped);

/// For ranks that let go of a communicator at different points, and have moved on since.
std::optional<Accusation> accuseOfKeeping(SymbolizedSnapshot &places, const Meeting &meeting,
                                          const std::vector<Party> &parties);

/// Appends the remarks, and gives the hint that the evidence warrants unless there is one.
void tellBlame(SymbolizedSnapshot &places, const Meeting &meeting, const Accusation &accusation,
               Problem &problem);

} // namespace mpilint::diagnosis
