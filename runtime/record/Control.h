// How a rank raises an incident. The nodes' records are gathered, and one rank prints one report.
#pragma once

#include "runtime/record/Incident.h"

namespace mpilint {

/// Reports an error and ends the job. Any number of ranks and threads may call it at once.
[[noreturn]] void failJob(const Incident &incident, int status = faultStatus);

/// Reports a warning, unless its cause has had one or is suppressed. A repeat costs a look-up.
void warnJob(const Incident &incident);

/// Reads the file that the options name. Throws an OptionError.
void loadSuppressions();

/// Whether the user suppressed this check for the calling thread's stack. It unwinds, once for
/// each call path, and only if there are suppressions. `failJob` does not ask; `warnJob` does.
bool isSuppressed(IncidentKind kind);

} // namespace mpilint
