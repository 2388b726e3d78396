// Reports crashes and saves the record on SIGTERM, then lets the signal do what it would have done.
#pragma once

#include "runtime/record/Reporting.h"

namespace mpilint::record {

void installSignalHandlers();
void removeSignalHandlers();

/// For when the program ends the job. If it does so from its own handler for a crash, this reports
/// that crash and returns true.
bool reportHandledCrash();

/// How a thread that is outside MPI, or stands in for one, may reach the other nodes.
Reach reachFromOutside(const ThreadRecord *own);

} // namespace mpilint::record
