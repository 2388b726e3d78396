// Explains what one rank did: a crash, a fatal MPI error, a bad call, a free out of order.
#pragma once

#include "runtime/diagnose/Situation.h"

namespace mpilint {

bool isCrash(IncidentKind kind);

/// The failing rank, the other ranks, the MPI library and its settings.
Problem explainCrash(Situation &situation, const RaisedIncident &raised,
                     const std::vector<Setting> &settings);

Problem explainFreeOrder(Situation &situation, RaisedIncident &raised);

/// The incident's own text, with the threads that it concerns.
Problem explainPlainly(Situation &situation, const RaisedIncident &raised);

} // namespace mpilint
