// The requests that are under way, by handle, each with its entry in the record.
#pragma once

#include "runtime/base/HandleMap.h"
#include "runtime/waiting/Envelope.h"

#include <functional>
#include <thread>
#include <utility>
#include <vector>

namespace mpilint::waiting {

struct TrackedRequest {
  MPI_Request handle = MPI_REQUEST_NULL;
  const MPI_Request *variable = nullptr; ///< Where the program had the handle put.
  TrackedRequest *next = nullptr;
  std::uint64_t serial = 0;
  RequestRecord *record = nullptr;
  TypeFacts type{};
  std::shared_ptr<const RecordedGroup> senders{}; ///< Only for a receive from any source.
  std::shared_ptr<const void> digested{}; ///< What the wrappers keep for the log of digests.
  bool persistent = false;
  bool isDigested = false; ///< Its data is in that log already.

  TrafficRecord::Key key() const { return {record->peer, record->tag, record->communicator}; }

  /// Counts it, if it is a receive. The status may be null.
  void countReceived(const MPI_Status *status) const {
    if (record->direction != Direction::Receive)
      return;
    TrafficRecord::Key taken = key();
    if (senders || record->tag == anyTag || record->cancelled != 0) [[unlikely]]
      taken = keyByStatus(status);
    Traffic::get().count(receivedMessage(taken, record->call, record->startedAt, status, type));
  }
  TrafficRecord::Key keyByStatus(const MPI_Status *status) const;
};

/// MPI gives one handle to all requests that complete at once, and may give a handle to another
/// thread before the one that completed it is back here. So a handle can have several entries, and
/// a look-up takes the newest that is older than the call, unless another was made in the same
/// variable that it is completed from.
class RequestTable : public Part<RequestTable> {
public:
  /// Take it before the native call.
  std::uint64_t now() const { return serial_.load(std::memory_order_relaxed); }

  /// Another thread may complete a shared handle at once, so `fill` describes the entry before any
  /// can find it. Without a variable, none ever does.
  template <std::invocable<TrackedRequest &> Fill>
  TrackedRequest &add(const MPI_Request *variable, Fill fill) {
    const MPI_Request handle = variable != nullptr ? *variable : MPI_REQUEST_NULL;
    Shard &shard = shardOf(handle);
    const Guard guard(shard);
    if (shard.count > mostToldApart) [[unlikely]]
      if (TrackedRequest *alike = findAlike(shard, handle))
        return ++alike->record->repeats, *alike;
    if (shard.spare == nullptr || shard.count > shard.buckets.size()) [[unlikely]]
      grow(shard);
    TrackedRequest &entry = *std::exchange(shard.spare, shard.spare->next);
    entry.handle = handle;
    entry.variable = variable;
    entry.persistent = false;
    entry.isDigested = false;
    entry.serial = placement().threadMultiple ? serial_.fetch_add(1, std::memory_order_relaxed) : 0;
    if (handle != MPI_REQUEST_NULL) {
      entry.next = std::exchange(shard.bucketOf(handle), &entry);
      ++shard.count;
    }
    fill(entry);
    return entry;
  }
  TrackedRequest &add(const MPI_Request *variable, const RequestRecord &record) {
    return add(variable, [&](TrackedRequest &entry) { *entry.record = record; });
  }

  TrackedRequest *find(MPI_Request handle, std::uint64_t before) {
    Shard &shard = shardOf(handle);
    const Guard guard(shard);
    return *linkTo(shard, handle, before);
  }

  /// Lets `change` see the newest entry, if there is one, while no other thread can drop it.
  template <class Change> bool update(MPI_Request handle, Change change) {
    Shard &shard = shardOf(handle);
    const Guard guard(shard);
    TrackedRequest *entry = *linkTo(shard, handle, now());
    if (entry != nullptr)
      change(*entry);
    return entry != nullptr;
  }

  /// Finds the entry and lets `finish` see it, then drops it if that returns true.
  template <class Finish>
  void settle(MPI_Request handle, const MPI_Request *variable, std::uint64_t before,
              Finish finish) {
    Shard &shard = shardOf(handle);
    const Guard guard(shard);
    TrackedRequest **link = linkTo(shard, handle, before);
    if (*link == nullptr)
      return;
    if ((*link)->variable != variable && (*link)->next != nullptr)
      link = preferVariable(link, variable);
    if (TrackedRequest *entry = *link; entry->record->repeats != 0) [[unlikely]] {
      --entry->record->repeats;
    } else if (finish(*entry)) {
      *link = entry->next;
      --shard.count;
      recycle(shard, *entry);
    }
  }

  /// For an entry with a null handle.
  void drop(TrackedRequest &entry);

  void forEach(const std::function<void(TrackedRequest &)> &visit);

  /// Set for good once a request has needed its status to be counted.
  std::atomic<bool> needsStatuses = false;

private:
  struct alignas(64) Shard {
    std::atomic_flag locked;
    std::vector<TrackedRequest *> buckets{16};
    std::size_t count = 0;
    TrackedRequest *spare = nullptr;

    TrackedRequest *&bucketOf(MPI_Request handle) {
      return buckets[(hashOf(handle) >> 32) & (buckets.size() - 1)];
    }
  };

  class Guard {
  public:
    explicit Guard(Shard &shard) : shard_(shard) {
      while (placement().threadMultiple && shard.locked.test_and_set(std::memory_order_acquire))
        std::this_thread::yield();
    }
    ~Guard() { shard_.locked.clear(std::memory_order_release); }
    Guard(const Guard &) = delete;
    Guard &operator=(const Guard &) = delete;

  private:
    Shard &shard_;
  };

  static std::uint64_t hashOf(MPI_Request handle) {
    return handleBits(handle) * 0x9e3779b97f4a7c15;
  }
  Shard &shardOf(MPI_Request handle) {
    return shards_[placement().threadMultiple ? hashOf(handle) >> (64 - shardBits) : 0];
  }
  static TrackedRequest **linkTo(Shard &shard, MPI_Request handle, std::uint64_t before) {
    TrackedRequest **link = &shard.bucketOf(handle);
    while (*link != nullptr && ((*link)->handle != handle || (*link)->serial >= before))
      link = &(*link)->next;
    return link;
  }
  static void recycle(Shard &shard, TrackedRequest &entry) {
    entry.record->state = RequestState::Unused;
    entry.record->waiter = 0;
    entry.record->cancelled = 0;
    entry.record->mayBeAnother = 0;
    entry.senders.reset();
    entry.digested.reset();
    entry.next = std::exchange(shard.spare, &entry);
  }
  static void grow(Shard &shard);
  static TrackedRequest **preferVariable(TrackedRequest **newest, const MPI_Request *variable);
  static TrackedRequest *findAlike(Shard &shard, MPI_Request handle);

  /// Dropping a send that completed at once costs the library nothing, and must not fill our
  /// memory.
  static constexpr std::size_t mostToldApart = 4096;
  /// How far a search goes among the entries of one bucket.
  static constexpr int longestSearch = 32;

  static constexpr int shardBits = 3;
  std::array<Shard, 1 << shardBits> shards_;
  std::atomic<std::uint64_t> serial_ = 1;
};

inline RequestTable &requestTable() { return RequestTable::get(); }

inline void describeMessage(RequestRecord &record, const Envelope &message, Call call, Site site,
                            RequestState state) {
  record.communicator = message.communicator;
  record.startedAt = site;
  record.count = message.count;
  record.peer = message.peer;
  record.tag = message.tag;
  record.elementSize = static_cast<std::int32_t>(message.type.size);
  record.call = call;
  record.direction = message.direction;
  record.state = state;
}

/// Call it inside the collective's scope, after the native call succeeded.
void trackCollective(const MPI_Request *request, const CollectiveCall &call);

} // namespace mpilint::waiting
