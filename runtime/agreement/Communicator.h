// What the runtime keeps for each communicator, window and file that it follows.
#pragma once

#include "runtime/agreement/FreeOrder.h"
#include "runtime/agreement/RepeatedCalls.h"
#include "runtime/library/Members.h"
#include "runtime/prediction/Observer.h"
#include "runtime/recorder/PathWatch.h"

#include <memory>

namespace mpilint::agreement {

/// Shared by all the communicators, windows and files that derive from one with equal members.
struct SharedMembers {
  explicit SharedMembers(Members theMembers);

  Members members;
  MemberPlaces places;
  prediction::Membership membership;
};

/// A member's part in a communicator's collectives. MPI lets only one thread at a time make them,
/// so only `user` needs to be atomic.
struct Communicator {
  Communicator(CommunicatorId id, std::shared_ptr<const SharedMembers> sharedMembers,
               SlotPool &slots);
  Communicator(const Communicator &) = delete;

  const CommunicatorId id;
  const std::shared_ptr<const SharedMembers> sharedMembers;
  const Members &members = sharedMembers->members;

  std::atomic<const void *> user = nullptr; ///< The thread that is in a collective on it.
  std::uint64_t number = 0;                 ///< Of the last collective.
  /// The sum of all its calls so far. So a call that could not wait is checked by the next that
  /// does, and at the latest by MPI_Finalize.
  Balance balance;
  std::uint64_t shapes = 0;    ///< Without the barrier: a hash of its calls so far,
  PathId lastPath = 0;         ///< and the path of the last of them.
  bool matchesAnyType = false; ///< Since the last round.
  bool ignoresTypes = false;   ///< For good.
  bool hasNoRoom = false;
  bool isBeingFreed = false;
  std::uint8_t typeWarnings = 0;
  std::atomic<int> accessEpochs = 0; ///< How many this rank has open, if it is a window.

  Rounds rounds;
  PathWatch paths;
  std::unique_ptr<RepeatedCalls> repeated;
  RecordedCommunicator recorded;
  FreePosition freePosition{recorded};
  std::optional<Neighbors> neighbors; ///< Found on first use, as is the next.
  std::shared_ptr<void> reductions;   ///< What that layer keeps for it.
};

} // namespace mpilint::agreement
