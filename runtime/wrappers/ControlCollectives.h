// The collectives that move no data between ranks: barriers, and the calls that make, change and
// release communicators, windows and files.
#pragma once

#include "runtime/wrappers/Intercepted.h"

namespace mpilint::wrappers {

int runControlCollective(const Intercepted &intercepted);
int runBarrier(const Intercepted &intercepted);

} // namespace mpilint::wrappers
