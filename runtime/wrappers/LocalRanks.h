// Looks at the other ranks of this job on this node, from outside MPI.
#pragma once

#include "runtime/base/Layers.h"

#include <optional>

namespace mpilint::wrappers {

/// By what the launcher has told this process, for when MPI cannot be asked.
bool isFirstRankOrUnknown();

/// How many of the job's ranks the launcher says that it started on this node.
std::optional<int> ranksOnNode();

/// A rank that has loaded MPI and not the runtime. Of the node's ranks that do have it, only the
/// lowest gets an answer, so that it is reported once.
std::optional<int> findLocalRankWithoutRuntime();

} // namespace mpilint::wrappers
