// The arguments that must agree in a collective that moves no data.
#pragma once

#include "runtime/agree/Signature.h"
#include "runtime/intercept/ControlCollectives.h"

namespace mpilint {

/// Reads no array that is null or has a negative length: those are for MPI to reject.
void addSettings(Signature &signature, const Arguments &arguments, const Members &members);

} // namespace mpilint
