// Renders a report for a terminal or a log. It fits a screen at any job size.
#pragma once

#include "tools/diagnosis/Report.h"

namespace mpilint::diagnosis {

struct TextStyle {
  bool colour = false;
  bool everything = false; ///< Cut no list of parties, frames or requests short.
};

/// The problems: what the job itself prints, and what `mpi-lint report` prints if there are any.
std::string problemsText(const Report &report, TextStyle style = {});

/// The job's state, merged stacks and pending requests: what `mpi-lint status` prints.
std::string statusText(const Report &report, TextStyle style = {});

} // namespace mpilint::diagnosis
