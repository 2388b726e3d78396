// Turns a snapshot into a report, for the job itself, `mpi-lint status` and `mpi-lint report`.
#pragma once

#include "runtime/snapshot/Snapshot.h"
#include "tools/diagnosis/Report.h"

namespace mpilint::diagnosis {

Report diagnose(const Snapshot &snapshot);

} // namespace mpilint::diagnosis
