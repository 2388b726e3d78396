#include "runtime/agree/Communicator.h"

#include <unordered_set>

namespace mpilint {
namespace {

static_assert(sizeof(SlotArea) <= record::slotAreaSize);

/// Never destroyed: a program may free communicators from its own static destructors.
struct Registry {
  SlotPool pool{*reinterpret_cast<SlotArea *>(slotArea(placement.localRank)),
                [](void *begin, std::size_t bytes) {
                  const auto offset =
                      static_cast<std::byte *>(begin) - slotArea(placement.localRank);
                  return commitSlots(placement.localRank, offset, bytes);
                }};
  std::mutex mutex;
  std::unordered_set<const Communicator *> live;
  Tally freed;
} *registry = nullptr;

void addTo(Tally &tally, const Communicator &comm) {
  tally.balance += comm.balance;
  if (comm.matchesAnyType)
    tally.flags |= Tally::MatchesAnyType;
}

std::span<const int> ownGroup(const Members &members) {
  return std::span(members.worldRanks).subspan(members.groupBegin, members.groupSize);
}

std::span<const int> remoteGroup(const Members &members) {
  return std::span(members.worldRanks)
      .subspan(members.peerBegin, members.isInter() ? members.peerCount : 0);
}

} // namespace

Company::Company(Members theMembers) : members(std::move(theMembers)) {
  std::vector<bool> hasLeader(placement.nodeCount);
  for (const int rank : members.worldRanks) {
    const int node = placement.nodeOfRank[rank];
    if (!hasLeader[node]) {
      hasLeader[node] = true;
      if (node == placement.node)
        seating.node = seating.leaders.size();
      seating.leaders.push_back(rank);
    }
    if (rank == placement.rank)
      seating.self = seating.mates.size();
    if (node == placement.node)
      seating.mates.push_back(
          reinterpret_cast<const SlotArea *>(slotArea(placement.localRankOfRank[rank])));
  }
}

Communicator::Communicator(CommunicatorId id, std::shared_ptr<const Company> theCompany)
    : id(id), company(std::move(theCompany)), rounds(id, company->seating, registry->pool),
      recorded(id, ownGroup(members), remoteGroup(members)) {
  const std::scoped_lock lock(registry->mutex);
  registry->live.insert(this);
}

Communicator::~Communicator() {
  const std::scoped_lock lock(registry->mutex);
  registry->live.erase(this);
  addTo(registry->freed, *this);
}

void startCommunicators() { registry = new Registry; }

Tally tallyOfAllCommunicators() {
  const std::scoped_lock lock(registry->mutex);
  Tally tally = registry->freed;
  for (const Communicator *comm : registry->live)
    addTo(tally, *comm);
  return tally;
}

} // namespace mpilint
