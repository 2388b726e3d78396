// What happens when a thread has waited for longer than the timeout.
#pragma once

#include "runtime/reporting/Query.h"

namespace mpilint::waiting {

/// Ends the job or warns, as the options say; true if this call printed a warning. All waits that
/// had begun by the last such report share it, and each place on a node gets one.
bool reportTimeout(const ThreadRecord &thread, Clock::time_point since, Reach reach);

} // namespace mpilint::waiting
