// Says what the first difference between two runs is, and what kind of cause it has.
#pragma once

#include "tools/diagnosis/Report.h"
#include "tools/diagnosis/SymbolizedSnapshot.h"
#include "tools/diff/Origin.h"

namespace mpilint::diff {

/// `places` has the record that each run left beside its logs.
diagnosis::Problem explainOrigin(const Runs &runs,
                                 const std::array<diagnosis::SymbolizedSnapshot *, 2> &places,
                                 const Origin &origin);

} // namespace mpilint::diff
