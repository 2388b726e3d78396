// Collects what a function leaves in fields and globals: values, ranks and communicators.
#pragma once

#include "clang-plugin/analysis/execute/Execution.h"

namespace mpilint::execution {

void collectStores(Execution &run);

} // namespace mpilint::execution
