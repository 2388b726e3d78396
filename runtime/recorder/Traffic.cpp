#include "runtime/recorder/Traffic.h"

namespace mpilint::recorder {

TrafficRecord &Traffic::add(TrafficRecord::Key key) {
  constexpr std::size_t mostExact = 1024;
  // A key that has a record of its own keeps it, so each is counted in just one place.
  const auto existing = [&]() -> TrafficRecord * {
    const bool isFull = used_ >= mostExact;
    if (TrafficRecord *exact = slotOf(key); exact != nullptr && exact->key == key)
      return exact;
    if (!isFull)
      return nullptr;
    if (key.communicator != TrafficRecord::bucketed)
      key = {key.peer, trafficBucket(key.communicator, key.tag), TrafficRecord::bucketed};
    TrafficRecord *bucket = slotOf(key);
    return bucket != nullptr && bucket->key == key ? bucket : nullptr;
  };
  if (TrafficRecord *counts = existing())
    return *counts;
  const std::lock_guard lock(mutex_);
  if (TrafficRecord *counts = existing())
    return *counts;
  if (used_ == slots_.size() / 2) {
    giveUpCounting();
    return overflow_;
  }
  const std::size_t place = used_ % TrafficChunk().size();
  if (place == 0)
    chunk_ = live().allocateChunk<TrafficChunk>(ChunkKind::Traffic);
  TrafficRecord &counts = (*chunk_)[place];
  counts.key = key;
  slotOf(key) = &counts;
  ++used_;
  return counts;
}

} // namespace mpilint::recorder
