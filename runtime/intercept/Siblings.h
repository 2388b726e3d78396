// Looks at the other ranks of this job on this node, from outside MPI.
#pragma once

#include <optional>

namespace mpilint {

/// A rank that has loaded MPI and not the runtime. Of the node's ranks that do have it, only the
/// lowest gets an answer, so that it is reported once.
std::optional<int> findSiblingWithoutRuntime();

} // namespace mpilint
