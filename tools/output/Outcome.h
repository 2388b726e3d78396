// The last steps of a command that lists findings: the baseline, the output and the exit status.
#pragma once

#include "tools/output/Baseline.h"
#include "tools/output/Changes.h"
#include "tools/output/Formats.h"

namespace mpilint {

int writeOutcome(CheckOutcome outcome, Sources &sources, std::optional<Baseline> baseline,
                 const Invocation &invocation, const Changes *changes = nullptr);

} // namespace mpilint
