#include "runtime/recorder/RecordedCommunicator.h"

#define XXH_INLINE_ALL
#include <bit>
#include <xxhash.h>

namespace mpilint::recorder {

RecordedGroup::RecordedGroup(std::span<const int> theMembers, std::uint64_t hash)
    : members(theMembers.begin(), theMembers.end()), hash(hash) {
  std::vector<RankRun> runs;
  for (const int member : members) {
    RankRun *run = runs.empty() ? nullptr : &runs.back();
    if (run != nullptr && run->count == 1)
      run->stride = member - run->first;
    if (run != nullptr && member == run->first + std::int64_t{run->stride} * run->count)
      ++run->count;
    else
      runs.push_back({member, 0, 1});
  }
  const std::size_t size = sizeof(GroupRecord) + std::bit_ceil(runs.size()) * sizeof(RankRun);
  record_ = static_cast<GroupRecord *>(live().allocateChunk(ChunkKind::Group, size));
  std::ranges::copy(runs, reinterpret_cast<RankRun *>(record_ + 1));
  record_->runCount = runs.size();
  shared(record_->hash).store(hash, std::memory_order_release);
}

RecordedGroup::~RecordedGroup() {
  live().releaseChunk(record_);
  RecordedGroups &groups = RecordedGroups::get();
  const std::lock_guard lock(groups.mutex_);
  // Another thread may have made its successor already.
  if (groups.byHash_[hash].expired())
    groups.byHash_.erase(hash);
}

std::shared_ptr<RecordedGroup> RecordedGroups::find(std::span<const int> members) {
  const std::uint64_t hash = XXH3_64bits(members.data(), members.size_bytes());
  const std::lock_guard lock(mutex_);
  std::weak_ptr<RecordedGroup> &known = byHash_[hash];
  std::shared_ptr<RecordedGroup> group = known.lock();
  if (!group)
    known = group = std::make_shared<RecordedGroup>(members, hash);
  return group;
}

RecordedCommunicator::RecordedCommunicator(CommunicatorId id, std::span<const int> members,
                                           std::span<const int> remoteMembers)
    : group(RecordedGroups::get().find(members)),
      peers(remoteMembers.empty() ? group : RecordedGroups::get().find(remoteMembers)),
      record_(live().allocateChunk<CommunicatorRecord>(ChunkKind::Communicator)) {
  record_->group = group->hash;
  record_->remoteGroup = remoteMembers.empty() ? 0 : peers->hash;
  record_->madeBy = thisThread().current.call;
  record_->madeAt = currentSite();
  shared(record_->id).store(id, std::memory_order_release);
}

} // namespace mpilint::recorder
