// Runs the blocks of one function on abstract values, once each and in order. A function with a
// loop is run twice: the first run only learns what each loop writes.
#pragma once

#include "clang-plugin/analysis/execute/Execution.h"

namespace mpilint::execution {

void executeFunction(Execution &run);

} // namespace mpilint::execution
