#include "runtime/snapshot/Messages.h"

namespace mpilint::snapshot {

namespace {

using Counts = std::span<const TrafficRecord>;

bool isBucket(const TrafficRecord &counts) { return counts.key.isBucket(); }

/// The other side's counts for the same communicator and tag.
const TrafficRecord *counterpart(const TrafficRecord &counts, Counts others) {
  if (others.empty() || isBucket(counts))
    return nullptr;
  const TrafficRecord::Key key{others[0].key.peer, counts.key.tag, counts.key.communicator};
  const auto found = std::ranges::lower_bound(others, key, {}, &TrafficRecord::key);
  return found != others.end() && found->key == key ? &*found : nullptr;
}

std::pair<int, int> route(const Unreceived &message) { return {message.key.peer, message.sender}; }

} // namespace

bool Unreceived::mayHave(CommunicatorId communicator, int tag) const {
  if (isExact())
    return key.communicator == communicator && (tag == anyTag || tag == key.tag);
  return tag == anyTag || trafficBucket(communicator, tag) == key.tag;
}

Messages::Messages(const Snapshot &snapshot) {
  for (const RankSnapshot &sender : snapshot.ranks) {
    for (Counts rest = sender.traffic; !rest.empty();) {
      const Counts out = sender.trafficWith(rest[0].key.peer);
      if (const RankSnapshot *receiver = snapshot.rank(rest[0].key.peer))
        compare(sender.rank, out, receiver->trafficWith(sender.rank));
      rest = rest.subspan(out.size());
    }
  }
  std::ranges::stable_sort(unreceived_, {}, route);
}

void Messages::compare(int sender, Counts out, Counts in) {
  // What either side has lumped into a bucket can be compared only by bucket.
  std::array<std::uint32_t, trafficBuckets> surplus{};
  const bool receiverLumps = std::ranges::any_of(in, isBucket);
  for (const TrafficRecord &counts : out) {
    const TrafficRecord *other = counterpart(counts, in);
    if (other == nullptr && (receiverLumps || isBucket(counts)))
      surplus[counts.key.bucket()] += counts.sent;
    else if (const std::uint32_t count = counts.sent - (other != nullptr ? other->received : 0))
      unreceived_.push_back({sender, counts.key, counts.sentAt, static_cast<std::int32_t>(count)});
  }
  for (const TrafficRecord &counts : in)
    if (counterpart(counts, out) == nullptr)
      surplus[counts.key.bucket()] -= counts.received;
  for (int bucket = 0; bucket < trafficBuckets; ++bucket)
    if (surplus[bucket] != 0)
      unreceived_.push_back({sender, {out[0].key.peer, bucket, TrafficRecord::bucketed}});
}

std::span<const Unreceived> Messages::to(int receiver, int sender) const {
  if (sender != anyPeer)
    return std::ranges::equal_range(unreceived_, std::pair(receiver, sender), {}, route);
  return std::ranges::equal_range(unreceived_, receiver, {},
                                  [](const Unreceived &message) { return message.key.peer; });
}

} // namespace mpilint::snapshot
