// Makes sure at start-up that the job is one that the runtime can work in.
#pragma once

#include "runtime/base/Options.h"
#include "runtime/library/Mpi.h"
#include "runtime/record/Suppressions.h"

namespace mpilint::wrappers {

struct Handshake {
  MPI_Comm world; ///< A private duplicate.
  bool isOneNode; ///< If false, only MPI can tell which ranks share a node.
  Options options;
  Suppressions suppressions;
  int digestFile; ///< New and empty, or below 0 if the options ask for none.
};

/// Collective. Ends the job with one message if some rank lacks the runtime, or has bad or
/// different options. Turns the runtime off if some rank has calls that prevent checking.
Handshake shakeHands();

} // namespace mpilint::wrappers
