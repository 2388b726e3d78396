// Settles which one rank of the job reports a cause, and has it gather the records and print.
#pragma once

#include "runtime/reporting/Publish.h"
#include "runtime/reporting/Query.h"

namespace mpilint::reporting {

/// How long a rank waits for another to finish a report.
inline Clock::duration reportLimit() { return diagnosisLimit() + 5s; }

/// Gathers the other nodes' images for a staked claim. False if another node turned out to report.
bool gatherFor(Claim &claim, const Query &query, Reach reach, const ImageSink &onImage);

/// Prints the recorded incidents, unless another rank does. Returns when the job may be ended.
void reportFatal(Reach reach);

/// False if it is left to another rank, or suppressed.
bool reportWarning(const Incident &incident, const ThreadRecord &thread, Query query, Reach reach);

} // namespace mpilint::reporting
