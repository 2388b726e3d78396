#include "runtime/agreement/LateChecks.h"

#include "runtime/agreement/PendingDuplicates.h"

namespace mpilint::agreement {

// Ranks that are stuck inside the library are then searched as after any released wait.
LateChecks::LateChecks() { live().control->release(everyCommunicator); }

bool LateChecks::compareCheckpoint(Communicator &comm) {
  const MemberPlaces &places = comm.sharedMembers->places;
  const bool isDue = comm.number % callsPerCheckpoint == 0;
  return (!isDue || comm.rounds.start(comm.number, comm.shapes)) &&
         (places.self != 0 || places.leaders.size() == 1 || compareWithOtherNodes(comm, isDue));
}

/// The leaders form a chain, and all members are equal if all neighbours are.
bool LateChecks::compareWithOtherNodes(const Communicator &comm, bool isDue) {
  const MemberPlaces &places = comm.sharedMembers->places;
  MpiChannel &channel = mpiChannel();
  const std::lock_guard lock(channel.mutex);
  bool areEqual = true;
  if (const Checkpoint own{comm.id, comm.number, comm.shapes}; isDue) {
    if (places.node + 1 < places.leaders.size())
      channel.tell(places.leaders[places.node + 1], own);
    areEqual = places.node == 0 || match(own);
  }
  // PendingDuplicates.h says why progress must not be driven on only some ranks.
  if ((isDue || !unmatched_.empty()) && !PendingDuplicates::any())
    channel.serve();
  for (const Checkpoint &theirs : std::exchange(channel.checkpoints, {}))
    areEqual &= match(theirs);
  return areEqual;
}

bool LateChecks::match(const Checkpoint &checkpoint) {
  const auto [other, isFirst] =
      unmatched_.try_emplace({checkpoint.communicator, checkpoint.number}, checkpoint.shapes);
  return isFirst || unmatched_.extract(other).mapped() == checkpoint.shapes;
}

} // namespace mpilint::agreement
