// Compares two runs by their digests, for `mpi-lint diff`.
#pragma once

#include "tools/diagnosis/Report.h"
#include "tools/support/System.h"

namespace mpilint::diff {

struct Request {
  std::array<fs::path, 2> folders;
  std::string label; ///< Where to begin. If it is empty, the logs tell.
  Words ignored;     ///< Patterns as in suppressions.
};

/// The report has one problem, or none and a state that says how much was equal. It throws a
/// Failure for runs that cannot be compared.
diagnosis::Report compareRuns(const Request &request);

} // namespace mpilint::diff
