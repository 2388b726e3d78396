// Tells whether all ranks free their communicators at the same points of their runs.
//
// If freeing synchronised, all members would have to free a communicator after the same number of
// those blocking collectives that they all take part in: the ones on the same group, and the ones
// on all ranks. That number is its position.
#pragma once

#include "runtime/recorder/RecordedCommunicator.h"

namespace mpilint::agreement {

using FreeRing = std::array<FreeRecord, 64>;

/// One communicator's count.
class FreePosition {
public:
  /// For one that the thread's current call has made.
  explicit FreePosition(const RecordedCommunicator &recorded);

  void noteBlockingCall() const {
    if (threadState.countsOrder)
      ++*blockingCalls_;
  }

  /// Call it in MPI_Comm_free, after `noteCollective`. It may warn.
  void noteFree(CommunicatorId id) const;

private:
  std::uint64_t now() const;

  const RecordedCommunicator &recorded_;
  std::uint64_t *blockingCalls_;
  std::optional<std::uint64_t> madeAt_; ///< Set if all members made it at the same point.
};

class FreeOrder : public Part<FreeOrder> {
public:
  /// Collective, for MPI_Finalize. It finds what the neighbours on a node could not.
  void compareAllRanks() const;

private:
  friend FreePosition;

  FreeRecord &nextRecord();

  std::uint64_t worldBlockingCalls_ = 0;
  FreeRing *frees_ = nullptr;
  std::uint64_t freeCount_ = 0;
  std::uint64_t balance_ = 0; ///< Adds up to zero over the job if all positions agree.
  bool isExcused_ = false;    ///< It has had its warning, or is suppressed.
};

} // namespace mpilint::agreement
