// Counts messages by peer, communicator and tag, so that a proof knows what is still on its way,
// and adds up their bytes by place and type signature.
#pragma once

#include "runtime/base/Hash.h"
#include "runtime/recorder/Threads.h"

namespace mpilint::recorder {

/// For when a message escapes the counts: no proof will rest on this rank's messages.
inline void giveUpCounting() { live().self->uncounted = 1; }

/// One message, at the end that counts it.
struct CountedMessage {
  TrafficRecord::Key key; ///< Its peer is a world rank, or below 0 for none.
  Direction direction;
  Call call;
  Site site;
  std::uint64_t fingerprint = 0;
  TypeCode element = TypeCode::None;
  std::int64_t bytes = 0;
};

/// For each traffic bucket, numbers that add up to zero over the job if all is well.
struct TrafficSums {
  using Sums = std::array<std::uint64_t, trafficBuckets>;

  Sums unreceived{};
  Sums types{};
  Sums unknownTypes{}; ///< If not zero, `types` says nothing.
};

class Traffic : public Part<Traffic> {
public:
  /// A send must be counted before its call can block, and a receive only once it is complete. A
  /// site without a path gets that of `caller`, if there is one and the place is new.
  [[gnu::always_inline]] void count(const CountedMessage &message, Caller caller = {}) {
    if (message.key.peer < 0)
      return;
    Route *route = slotOf(message.key).load(std::memory_order_acquire);
    // Another thread may have taken the free slot since.
    if (route == nullptr || route->key != message.key) [[unlikely]]
      route = &addRoute(message.key);
    const bool sends = message.direction == Direction::Send;
    MessageUse *use = route->latest[sends].load(std::memory_order_acquire);
    PathId path = message.site.path;
    if (use->site.returnAddress != message.site.returnAddress ||
        use->fingerprint != message.fingerprint) [[unlikely]] {
      use = &findUse(*route, message.direction, message.site.returnAddress, message.fingerprint);
      if (use->latest == 0)
        path = describeFirst(*route, *use, message.call, message.element, path, caller);
    }
    use->site.path = path;
    use->latest = add(sends ? route->counts->sent : route->counts->received, 1U);
    add(use->bytes, message.bytes);
  }

  TrafficSums sums() const;

private:
  struct Route {
    TrafficRecord::Key key;
    TrafficRecord *counts;
    std::array<std::atomic<MessageUse *>, 2> latest; ///< For receives and for sends. Never null.
    std::vector<MessageUse *> uses{};
  };

  template <class Number> static Number add(Number &sum, Number more) {
    return placement().threadMultiple
               ? shared(sum).fetch_add(more, std::memory_order_relaxed) + more
               : sum += more;
  }

  /// The slot that holds the key, or the free one that it would take.
  std::atomic<Route *> &slotOf(const TrafficRecord::Key &key) {
    const std::uint64_t peerAndTag =
        std::uint64_t{std::uint32_t(key.peer)} << 32 | std::uint32_t(key.tag);
    for (std::size_t place = mix(peerAndTag, key.communicator);; ++place) {
      auto &slot = slots_[place % slots_.size()];
      const Route *route = slot.load(std::memory_order_acquire);
      if (route == nullptr || route->key == key)
        return slot;
    }
  }
  Route &addRoute(TrafficRecord::Key key);
  MessageUse &findUse(Route &route, Direction direction, std::uint64_t returnAddress,
                      std::uint64_t fingerprint);
  static PathId describeFirst(const Route &route, MessageUse &use, Call call, TypeCode element,
                              PathId path, Caller caller);

  /// An open-addressed index of the routes, at most half full.
  std::array<std::atomic<Route *>, 1 << 14> slots_{};
  std::mutex mutex_;
  ChunkElements<TrafficRecord, ChunkKind::Traffic> counts_;
  ChunkElements<MessageUse, ChunkKind::MessageUses> uses_;
  /// These take what does not fit in the record.
  MessageUse noUse_{.key = {}, .site = {UINT64_MAX}};
  TrafficRecord noCounts_;
  Route noRoute_{{}, &noCounts_, {&noUse_, &noUse_}};
  std::array<bool, trafficBuckets> lacksUses_{};
};

} // namespace mpilint::recorder
