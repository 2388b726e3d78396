#include "runtime/agreement/FreeOrder.h"

#include "runtime/base/Hash.h"
#include "runtime/reporting/MpiChannel.h"
#include "runtime/reporting/RaiseIncident.h"

namespace mpilint::agreement {
namespace {

constexpr const char *headline = "ranks free a communicator at different points";

/// Whether more than one thread of that rank has made collectives, which then have no one order.
bool isUnordered(int localRank) {
  bool unordered = false;
  if (placement().threadMultiple || live().rank(localRank).threadMultiple != 0)
    live().forEach<ThreadRecord>(localRank, ChunkKind::Thread, [&](const ThreadRecord &thread) {
      unordered |= thread.index != 0 && thread.collectives != 0;
    });
  return unordered;
}

/// Compares with the first member on this node, which is enough to notice any difference.
bool differsFromNeighbour(const RecordedGroup &group, const FreeRecord &mine) {
  const auto neighbour = std::ranges::find_if(group.members, [](int member) {
    return member >= 0 && member < placement().size && member != placement().rank &&
           placement().nodeOfRank[member] == placement().node;
  });
  if (neighbour == group.members.end())
    return false;
  const int localRank = placement().localRankOfRank[*neighbour];
  const std::uint32_t offset = shared(live().rank(localRank).freesOffset).load();
  if (offset == 0)
    return false;
  for (const FreeRecord &theirs :
       *reinterpret_cast<FreeRing *>(live().file->rankArea(localRank) + offset))
    // The second look shows that the entry was not reused in between.
    if (shared(theirs.communicator).load() == mine.communicator)
      return shared(theirs.position).load() != mine.position &&
             shared(theirs.communicator).load() == mine.communicator && !isUnordered(localRank) &&
             !isUnordered(placement().localRank);
  return false;
}

} // namespace

FreePosition::FreePosition(const RecordedCommunicator &recorded)
    : recorded_(recorded), blockingCalls_(std::ssize(recorded.group->members) == placement().size
                                              ? &FreeOrder::get().worldBlockingCalls_
                                              : &recorded.group->blockingCalls) {
  const CurrentCall &current = thisThread().current;
  const CallInfo &maker = callInfo(current.call);
  if (current.phase != Phase::Outside && maker.isCollective() && maker.mode == Mode::Blocking &&
      recorded.peers == recorded.group && recorded.group->members.size() > 1 &&
      threadState.countsOrder)
    madeAt_ = now();
}

std::uint64_t FreePosition::now() const {
  return FreeOrder::get().worldBlockingCalls_ + recorded_.group->blockingCalls;
}

void FreePosition::noteFree(CommunicatorId id) const {
  if (!madeAt_ || !threadState.countsOrder || !isChecking())
    return;
  FreeOrder &order = FreeOrder::get();
  FreeRecord &entry = order.nextRecord();
  shared(entry.communicator).store(0);
  shared(entry.position).store(now() - *madeAt_);
  entry.freedAt = currentSite();
  entry.madeAt = recorded_.madeAt();
  shared(entry.communicator).store(id);
  ++*blockingCalls_;

  const RecordedGroup &group = *recorded_.group;
  const std::uint64_t weight = group.members[0] == placement().rank ? 1 - group.members.size() : 1;
  order.balance_ += weight * mix(id, entry.position);
  if (isSuppressed(IncidentKind::FreeOrder)) {
    order.isExcused_ = true;
  } else if (differsFromNeighbour(group, entry)) {
    order.isExcused_ = true;
    warnJob({.kind = IncidentKind::FreeOrder, .communicator = id, .text = headline, .cause = 1});
  }
}

FreeRecord &FreeOrder::nextRecord() {
  if (frees_ == nullptr) {
    frees_ = live().allocateChunk<FreeRing>(ChunkKind::Frees);
    if (live().isRecorded(frees_))
      shared(live().self->freesOffset)
          .store(reinterpret_cast<std::byte *>(frees_) -
                 live().file->rankArea(placement().localRank));
  }
  return (*frees_)[freeCount_++ % frees_->size()];
}

void FreeOrder::compareAllRanks() const {
  std::array<std::uint64_t, 2> sums{balance_, isExcused_ || isUnordered(placement().localRank)};
  MPI_Request request = MPI_REQUEST_NULL;
  PMPI(Iallreduce)(MPI_IN_PLACE, sums.data(), 2, MPI_UINT64_T, MPI_SUM, privateWorld(), &request);
  mpiChannel().complete(request);
  if (sums[0] == 0 || sums[1] != 0)
    return;
  if (placement().rank == 0)
    warnJob({.kind = IncidentKind::FreeOrder, .text = headline, .cause = 1});
  PMPI(Ibarrier)(privateWorld(), &request);
  mpiChannel().complete(request);
}

} // namespace mpilint::agreement
