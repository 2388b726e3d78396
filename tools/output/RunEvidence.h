// The evidence of runs as findings: alone for `report`, or beside the static ones for `check`.
#pragma once

#include "tools/output/Diagnostic.h"
#include "tools/prediction/Evidence.h"

namespace mpilint {

/// The guards that were lucky, and a list of those that were never seen on uneven data.
CheckOutcome outcomeOf(const diagnosis::Evidence &evidence, Sources &sources);

/// Puts the findings that a run confirms first, and then the lucky guards that have no finding.
/// Drops the unconfirmed ones of checks that `checks` leaves off.
void weighFindings(std::vector<Diagnostic> &findings, const diagnosis::Evidence &evidence,
                   CheckSet checks, Sources &sources);

} // namespace mpilint
