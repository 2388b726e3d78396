// Finds out in MPI_Finalize whether any rank has left something behind. The helper says what.
#pragma once

#include "runtime/base/Layers.h"

namespace mpilint::usage {

/// Collective. A clean job pays one reduction.
void warnOfLeftovers();

} // namespace mpilint::usage
