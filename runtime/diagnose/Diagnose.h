// Turns a snapshot into a report, for the job itself, `mpi-lint status` and `mpi-lint report`.
#pragma once

#include "runtime/diagnose/Report.h"
#include "runtime/diagnose/Snapshot.h"

namespace mpilint {

Report diagnose(const Snapshot &snapshot);

} // namespace mpilint
