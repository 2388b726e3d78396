// Says what the leading difference between two runs is, and what kind of cause it has.
#pragma once

#include "tools/diagnosis/Report.h"
#include "tools/diagnosis/SymbolizedSnapshot.h"
#include "tools/diff/Lead.h"

namespace mpilint::diff {

/// `places` has the record that each run left beside its logs.
diagnosis::Problem explainLead(const Runs &runs,
                               const std::array<diagnosis::SymbolizedSnapshot *, 2> &places,
                               const Lead &lead);

} // namespace mpilint::diff
