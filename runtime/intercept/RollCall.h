// Makes sure at start-up that the job is one that the runtime can work in.
#pragma once

#include <mpi.h>

namespace mpilint {

/// Ends the process with a message if the program, which called from there, uses another MPI.
void refuseOtherMpi(const void *caller);

struct Roll {
  MPI_Comm world; ///< A private duplicate.
  bool isOneNode; ///< If false, only MPI can tell which ranks share a node.
};

/// Sets `options`. Ends the job with one message if some rank lacks the runtime, or has bad or
/// different options.
Roll callTheRoll();

} // namespace mpilint
