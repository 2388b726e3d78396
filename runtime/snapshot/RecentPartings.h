// Finds in the threads' histories where call paths parted.
#pragma once

#include "runtime/snapshot/Snapshot.h"

namespace mpilint::snapshot {

/// Without the barrier, a rank saves a parting only if it sees it on its own node. This adds the
/// others that the histories still hold, which lack their trails.
void addRecentPartings(Snapshot &snapshot);

} // namespace mpilint::snapshot
