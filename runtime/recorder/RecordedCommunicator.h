// Communicators and their groups in the record.
#pragma once

#include "runtime/recorder/Threads.h"

#include <cstring>

namespace mpilint::recorder {

/// Communicators with the same members share one.
class RecordedGroup {
public:
  RecordedGroup(std::span<const int> members, std::uint64_t hash);
  ~RecordedGroup();
  RecordedGroup(const RecordedGroup &) = delete;
  RecordedGroup &operator=(const RecordedGroup &) = delete;

  /// `anyPeer` if `rank` names no member.
  int worldRankOf(int rank) const {
    return static_cast<std::size_t>(rank) < members.size() ? members[rank] : anyPeer;
  }

  const std::vector<int> members;
  const std::uint64_t hash;
  std::uint64_t blockingCalls = 0; ///< On any communicator with these members.

private:
  GroupRecord *record_;
};

class RecordedGroups : public Part<RecordedGroups> {
public:
  std::shared_ptr<RecordedGroup> find(std::span<const int> members);

private:
  friend RecordedGroup;

  std::mutex mutex_;
  std::map<std::uint64_t, std::weak_ptr<RecordedGroup>> byHash_;
};

/// A communicator's, window's or file's entry in the record, for as long as this object lives.
class RecordedCommunicator {
public:
  /// Members are world ranks, in rank order. It was made by the thread's current call.
  RecordedCommunicator(CommunicatorId id, std::span<const int> members,
                       std::span<const int> remoteMembers);
  ~RecordedCommunicator() { live().releaseChunk(record_); }
  RecordedCommunicator(const RecordedCommunicator &) = delete;
  RecordedCommunicator &operator=(const RecordedCommunicator &) = delete;

  void setName(std::string_view name) { record_->name.assign(name); }
  Site madeAt() const { return record_->madeAt; }

  /// Gives the call its number. Call it inside the collective's scope, before posting or waiting.
  void noteCollective(ThreadRecord &thread, CollectiveCall &call, CommunicatorId id,
                      std::uint64_t number) {
    HistoryEntry &entry = threadState.history[thread.collectives & threadState.historyMask];
    // An assignment would go member by member. A wide load of what was just stored in pieces would
    // wait for all earlier stores, the library's to its peers too, so the copy comes first.
    std::memcpy(&entry.call, &call, sizeof call);
    entry.call.communicator = call.communicator = id;
    entry.call.number = call.number = number;
    entry.returnAddress = thread.current.returnAddress;
    shared(thread.collectives).store(thread.collectives + 1, std::memory_order_release);
    thread.current.communicator = id;
    thread.current.number = number;
    record_->started = number;
  }

  const std::shared_ptr<RecordedGroup> group;
  /// Those that the ranks in point-to-point calls refer to.
  const std::shared_ptr<RecordedGroup> peers;

private:
  CommunicatorRecord *record_;
};

} // namespace mpilint::recorder
