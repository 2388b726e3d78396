// Communicators and their groups in the record, and the order in which they are freed.
//
// If freeing synchronised, all members would have to free a communicator after the same number of
// those blocking collectives that they all take part in: the ones on the same group, and the ones
// on all ranks. That number is its position.
#include "runtime/agree/Hash.h"
#include "runtime/record/Control.h"
#include "runtime/record/FreeOrder.h"
#include "runtime/record/Node.h"
#include "runtime/record/Recorder.h"

#include <mutex>
#include <unordered_map>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace mpilint {

using namespace record;

/// Communicators with the same members share one.
struct RecordedGroup {
  std::vector<int> members;
  std::uint64_t hash = 0;
  void *chunk = nullptr;
  std::size_t users = 0;
  std::uint64_t blockingCalls = 0;
};

namespace {

using FreeRing = std::array<FreeRecord, 64>;

constinit std::mutex mutex;
std::uint64_t worldBlockingCalls = 0;
FreeRing *frees = nullptr;
std::uint64_t freeCount = 0;
std::uint64_t positionBalance = 0; ///< Adds up to zero over the job if all positions agree.
bool freeOrderIsExcused = false;   ///< It has had its warning, or is suppressed.

auto &groups() {
  static auto &byHash = *new std::unordered_map<std::uint64_t, RecordedGroup>;
  return byHash;
}

void *recordGroup(const RecordedGroup &group) {
  std::vector<RankRun> runs;
  for (const int member : group.members) {
    RankRun *run = runs.empty() ? nullptr : &runs.back();
    if (run != nullptr && run->count == 1)
      run->stride = member - run->first;
    if (run != nullptr && member == run->first + std::int64_t{run->stride} * run->count)
      ++run->count;
    else
      runs.push_back({member, 0, 1});
  }
  const std::size_t size = sizeof(GroupRecord) + std::bit_ceil(runs.size()) * sizeof(RankRun);
  auto *chunk = static_cast<GroupRecord *>(allocateChunk(ChunkKind::Group, size));
  std::ranges::copy(runs, reinterpret_cast<RankRun *>(chunk + 1));
  chunk->runCount = runs.size();
  shared(chunk->hash).store(group.hash, std::memory_order_release);
  return chunk;
}

RecordedGroup *useGroup(std::span<const int> members) {
  const std::uint64_t hash = XXH3_64bits(members.data(), members.size_bytes());
  const std::lock_guard lock(mutex);
  RecordedGroup &group = groups()[hash];
  if (group.users++ == 0) {
    group.members.assign(members.begin(), members.end());
    group.hash = hash;
    group.chunk = recordGroup(group);
  }
  return &group;
}

void dropGroup(RecordedGroup *group) {
  const std::lock_guard lock(mutex);
  if (group != nullptr && --group->users == 0) {
    releaseChunk(group->chunk);
    groups().erase(std::uint64_t{group->hash});
  }
}

Site currentSite(const ThreadRecord &thread) {
  return {thread.current.returnAddress,
          thread.current.communicator != 0 ? latestCollective().path : 0};
}

/// Whether more than one thread of that rank has made collectives, which then have no one order.
bool isUnordered(int localRank) {
  bool unordered = false;
  if (placement.threadMultiple || live.rank(localRank).threadMultiple != 0)
    live.forEach<ThreadRecord>(localRank, ChunkKind::Thread, [&](const ThreadRecord &thread) {
      unordered |= thread.index != 0 && thread.collectives != 0;
    });
  return unordered;
}

/// Compares with the first member on this node, which is enough to notice any difference.
bool differsFromNeighbour(const RecordedGroup &group, const FreeRecord &mine) {
  const auto neighbour = std::ranges::find_if(group.members, [](int member) {
    return member >= 0 && member < placement.size && member != placement.rank &&
           placement.nodeOfRank[member] == placement.node;
  });
  if (neighbour == group.members.end())
    return false;
  const int localRank = placement.localRankOfRank[*neighbour];
  const std::uint32_t offset = shared(live.rank(localRank).freesOffset).load();
  if (offset == 0)
    return false;
  for (const FreeRecord &theirs :
       *reinterpret_cast<FreeRing *>(live.file->rankArea(localRank) + offset))
    // The second look shows that the entry was not reused in between.
    if (shared(theirs.communicator).load() == mine.communicator)
      return shared(theirs.position).load() != mine.position &&
             shared(theirs.communicator).load() == mine.communicator && !isUnordered(localRank) &&
             !isUnordered(placement.localRank);
  return false;
}

} // namespace

RecordedCommunicator::RecordedCommunicator(CommunicatorId id, std::span<const int> members,
                                           std::span<const int> remoteMembers)
    : record_(allocateChunk<CommunicatorRecord>(ChunkKind::Communicator)),
      group_(useGroup(members)) {
  if (!remoteMembers.empty())
    remoteGroup_ = useGroup(remoteMembers);
  peers_ = (remoteGroup_ != nullptr ? remoteGroup_ : group_)->members;
  blockingCalls_ =
      std::ssize(members) == placement.size ? &worldBlockingCalls : &group_->blockingCalls;
  const ThreadRecord &thread = thisThread();
  const bool inCollective =
      thread.current.phase != Phase::Outside && callInfo(thread.current.call).isCollective();
  ordered_ = inCollective && callInfo(thread.current.call).mode == Mode::Blocking &&
             remoteGroup_ == nullptr && members.size() > 1 && threadState.countsOrder;
  madeAtPosition_ = ordered_ ? position() : 0;

  record_->group = group_->hash;
  record_->remoteGroup = remoteGroup_ != nullptr ? remoteGroup_->hash : 0;
  record_->madeBy = inCollective || id == worldId ? thread.current.call : Call::Comm_idup;
  record_->madeAt = currentSite(thread);
  shared(record_->id).store(id, std::memory_order_release);
}

RecordedCommunicator::~RecordedCommunicator() {
  releaseChunk(record_);
  dropGroup(group_);
  dropGroup(remoteGroup_);
}

std::uint64_t RecordedCommunicator::position() const {
  return worldBlockingCalls + group_->blockingCalls;
}

void RecordedCommunicator::noteFree() {
  if (!ordered_ || !threadState.countsOrder || !live.watching)
    return;
  if (frees == nullptr) {
    frees = allocateChunk<FreeRing>(ChunkKind::Frees);
    if (isRecorded(frees))
      shared(live.self->freesOffset)
          .store(reinterpret_cast<std::byte *>(frees) - live.file->rankArea(placement.localRank));
  }
  FreeRecord &entry = (*frees)[freeCount++ % frees->size()];
  shared(entry.communicator).store(0);
  shared(entry.position).store(position() - madeAtPosition_);
  entry.freedAt = currentSite(thisThread());
  entry.madeAt = record_->madeAt;
  shared(entry.communicator).store(id());
  ++*blockingCalls_;

  const bool suppressed = isSuppressed(IncidentKind::FreeOrder);
  const std::uint64_t weight = group_->members[0] == placement.rank ? 1 - peers_.size() : 1;
  positionBalance += weight * mix(id(), entry.position);
  if (suppressed)
    freeOrderIsExcused = true;
  else if (differsFromNeighbour(*group_, entry)) {
    freeOrderIsExcused = true;
    warnJob({.kind = IncidentKind::FreeOrder, .communicator = id(), .cause = 1});
  }
}

std::array<std::uint64_t, 2> record::freeOrderTerms() {
  return {positionBalance, freeOrderIsExcused || isUnordered(placement.localRank) ? 1U : 0U};
}

bool record::freesDisagree(const std::array<std::uint64_t, 2> &sums) {
  return sums[0] != 0 && sums[1] == 0;
}

} // namespace mpilint
