// Compares two runs by their digests, for `mpi-lint diff`.
#pragma once

#include "tools/diagnosis/Report.h"
#include "tools/support/System.h"

namespace mpilint::diff {

/// The report has one problem, or none and a state that says how much was equal. It throws a
/// Failure for runs that cannot be compared. An empty `label` leaves the start to the logs.
diagnosis::Report compareRuns(const fs::path &first, const fs::path &second,
                              const std::string &label);

} // namespace mpilint::diff
