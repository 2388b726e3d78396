// Reproducible reductions: what the wrappers call in place of the native ones.
#pragma once

#include "runtime/agreement/CollectiveScope.h"

namespace mpilint::reductions {

/// The arguments of any form of any reduction, as the program passed them.
struct Reduction {
  Family family = Family::Allreduce;
  Mode mode = Mode::Blocking;
  const void *sendBuffer = nullptr;
  void *recvBuffer = nullptr;
  MPI_Count count = 0;                    ///< Of one block, for `MPI_Reduce_scatter_block`.
  const int *counts = nullptr;            ///< `MPI_Reduce_scatter` only.
  const MPI_Count *largeCounts = nullptr; ///< `MPI_Reduce_scatter_c` only.
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Op op = MPI_OP_NULL;
  int root = 0;
  MPI_Request *request = nullptr;
};

/// Agrees on a valid call and carries it out, if the options select it; otherwise it does nothing,
/// and returns false. Members that agree on the call agree on that.
///
/// A nonblocking call or a persistent `*_init` never waits. It sets `*call.request` to a request of
/// the library's, which completes during some `progressReductions`.
bool reduceReproducibly(Communicator &comm, CollectiveScope &collective, Signature &signature,
                        const Reduction &call);

} // namespace mpilint::reductions
