// Makes sure at start-up that the job is one that the runtime can work in.
#pragma once

#include <mpi.h>

namespace mpilint {

/// Ends the process with a message if the program, which called from there, uses another MPI.
void refuseOtherMpi(const void *caller);

/// Sets `options` and gives a private duplicate of the world. Ends the job with one message if some
/// rank lacks the runtime, or has bad or different options.
MPI_Comm callTheRoll();

} // namespace mpilint
