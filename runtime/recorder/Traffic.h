// Counts messages by peer, communicator and tag, so that a proof knows what is still on its way.
#pragma once

#include "runtime/base/Hash.h"
#include "runtime/recorder/Threads.h"

namespace mpilint::recorder {

/// For when a message escapes the counts: no proof will rest on this rank's messages.
inline void giveUpCounting() { live().self->uncounted = 1; }

class Traffic : public Part<Traffic> {
public:
  /// `peer` is a world rank, or `anyPeer` for none. A send must be counted before its call can
  /// block, and a receive only once it is complete.
  void count(Direction direction, CommunicatorId communicator, int peer, int tag) {
    if (peer < 0)
      return;
    const TrafficRecord::Key key{peer, tag, communicator};
    TrafficRecord *counts = slotOf(key).load(std::memory_order_acquire);
    // Another thread may have taken the free slot since.
    if (counts == nullptr || counts->key != key) [[unlikely]]
      counts = &add(key);
    const bool sends = direction == Direction::Send;
    if (sends && counts->sentAt == 0) [[unlikely]]
      counts->sentAt = thisThread().current.returnAddress;
    std::uint32_t &count = sends ? counts->sent : counts->received;
    if (placement().threadMultiple)
      shared(count).fetch_add(1, std::memory_order_relaxed);
    else
      ++count;
  }

private:
  using TrafficChunk = std::array<TrafficRecord, 64>;

  /// The slot that holds the key, or the free one that it would take.
  std::atomic<TrafficRecord *> &slotOf(const TrafficRecord::Key &key) {
    const std::uint64_t peerAndTag =
        std::uint64_t{std::uint32_t(key.peer)} << 32 | std::uint32_t(key.tag);
    for (std::size_t place = mix(peerAndTag, key.communicator);; ++place) {
      auto &slot = slots_[place % slots_.size()];
      const TrafficRecord *counts = slot.load(std::memory_order_acquire);
      if (counts == nullptr || counts->key == key)
        return slot;
    }
  }
  TrafficRecord &add(TrafficRecord::Key key);

  /// An open-addressed index of the record's counts, at most half full.
  std::array<std::atomic<TrafficRecord *>, 1 << 14> slots_{};
  std::mutex mutex_;
  std::atomic<std::size_t> used_ = 0;
  TrafficChunk *chunk_ = nullptr;
  TrafficRecord overflow_;
};

} // namespace mpilint::recorder
