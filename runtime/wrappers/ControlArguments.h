// The arguments that must agree in a collective that moves no data.
#pragma once

#include "runtime/agreement/Signature.h"
#include "runtime/wrappers/Intercepted.h"

namespace mpilint::wrappers {

/// Whether an argument is wrong whatever the other members pass, so that MPI returns at once.
bool isRejectedLocally(const Arguments &arguments, const Members &members);

/// Reads no array that is null or has a negative length: those are for MPI to reject.
void addSettings(Signature &signature, const Arguments &arguments, const Members &members);

} // namespace mpilint::wrappers
