// Explains deadlocks and late ranks.
#pragma once

#include "runtime/diagnose/Situation.h"

namespace mpilint {

/// For `Deadlock` and `ReliesOnBuffering`. There must be a stuck thread.
Problem explainDeadlock(Situation &situation, IncidentKind kind,
                        const std::vector<const Waiter *> &stuck);

Problem explainLateness(Situation &situation, const RaisedIncident &raised);

} // namespace mpilint
