#include "runtime/agreement/Communicator.h"

namespace mpilint::agreement {
namespace {

std::span<const int> ownGroup(const Members &members) {
  return std::span(members.worldRanks).subspan(members.groupBegin, members.groupSize);
}

std::span<const int> remoteGroup(const Members &members) {
  return std::span(members.worldRanks)
      .subspan(members.peerBegin, members.isInter() ? members.peerCount : 0);
}

} // namespace

SharedMembers::SharedMembers(Members theMembers) : members(std::move(theMembers)) {
  std::vector<bool> hasLeader(placement().nodeCount);
  for (const int rank : members.worldRanks) {
    const int node = placement().nodeOfRank[rank];
    if (!hasLeader[node]) {
      hasLeader[node] = true;
      if (node == placement().node)
        places.node = places.leaders.size();
      places.leaders.push_back(rank);
    }
    if (rank == placement().rank)
      places.self = places.mates.size();
    if (node == placement().node)
      places.mates.push_back(
          reinterpret_cast<const SlotArea *>(live().slotArea(placement().localRankOfRank[rank])));
  }
}

Communicator::Communicator(CommunicatorId id, std::shared_ptr<const SharedMembers> theMembers,
                           SlotPool &slots)
    : id(id), sharedMembers(std::move(theMembers)), rounds(id, sharedMembers->places, slots),
      recorded(id, ownGroup(members), remoteGroup(members)) {}

} // namespace mpilint::agreement
