// From one function to its summary and its facts. It reads only the function, the prepared program
// and the summaries of its callees, and adds only to the tables that intern paths and trails.
#pragma once

#include "clang-plugin/analysis/execute/Task.h"

namespace mpilint {

struct Summarized {
  Summary summary;
  Facts facts;
};

Summarized summarize(const Task &task);

} // namespace mpilint
