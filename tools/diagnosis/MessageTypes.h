// Finds the sends and receives behind type signatures that do not cancel.
#pragma once

#include "tools/diagnosis/SnapshotAnalysis.h"

namespace mpilint::diagnosis {

/// `buckets` has a bit for each traffic bucket in which all messages have arrived, with known
/// types.
std::vector<Problem> explainMessageTypes(SnapshotAnalysis &analysis, std::uint32_t buckets);

} // namespace mpilint::diagnosis
