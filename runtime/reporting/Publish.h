// Prints a report, or else one line and where the record is. All of it is async-signal-safe.
#pragma once

#include "runtime/reporting/DiagnosisProcess.h"

namespace mpilint::reporting {

IncidentRecord recordOf(const Incident &incident, const ThreadRecord &thread);

/// `process` has all the images. Returns once the launcher has read the report; false if there was
/// none, because it is suppressed.
bool publish(DiagnosisProcess &process, DiagnosisRequest request);

/// For a rank that can neither gather nor allocate: reports its node's incident from its own
/// record.
void publishAlone();

} // namespace mpilint::reporting
