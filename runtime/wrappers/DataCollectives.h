// The collectives that move data.
#pragma once

#include "runtime/wrappers/Intercepted.h"

namespace mpilint::wrappers {

int runDataCollective(const Intercepted &intercepted);

} // namespace mpilint::wrappers
