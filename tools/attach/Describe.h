// Turns stacks that were taken from outside into what `mpi-lint status` shows.
#pragma once

#include "tools/attach/JobStacks.h"
#include "tools/diagnosis/Report.h"

namespace mpilint::attach {

/// For a job without a record.
Report describe(const JobStacks &stacks);

/// The diagnosis of a record, in which the threads outside MPI have those stacks.
Report diagnoseWith(Snapshot snapshot, const JobStacks &stacks);

} // namespace mpilint::attach
