// The requests of MPI_Comm_idup that the program has not yet looked at.
//
// Open MPI makes a duplicate in several steps, each a collective on the parent, and hangs if ranks
// mix those with another call's steps in different orders. Our wait drives progress for longer on
// some ranks than on others, so it goes on until those duplicates are done.
#pragma once

#include "runtime/base/Part.h"
#include "runtime/library/Mpi.h"
#include "runtime/record/CollectiveCall.h"

#include <mutex>
#include <span>
#include <vector>

namespace mpilint::agreement {

class PendingDuplicates : public Part<PendingDuplicates> {
public:
  static bool any() { return get().any_.load(std::memory_order_relaxed); }

  void add(CommunicatorId parent, MPI_Request request);
  /// Before a call that may complete them.
  void forget(std::span<const MPI_Request> requests);
  /// For when all members of `parent` are known to have started them. It consumes no request.
  void await(CommunicatorId parent);

private:
  std::mutex mutex_;
  std::vector<std::pair<CommunicatorId, MPI_Request>> pending_;
  std::atomic<bool> any_ = false;
};

} // namespace mpilint::agreement
