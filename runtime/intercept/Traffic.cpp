#include "runtime/intercept/Traffic.h"

#include "runtime/record/Node.h"

#include <mutex>

namespace mpilint {

using namespace record;

void giveUpCounting() { live.self->uncounted = 1; }

TrafficRecord &detail::addTraffic(TrafficRecord::Key key) {
  using TrafficChunk = std::array<TrafficRecord, 64>;
  constexpr std::size_t mostExact = 1024;
  static constinit std::mutex mutex;
  static constinit std::atomic<std::size_t> used = 0;
  static TrafficChunk *chunk = nullptr;
  static constinit TrafficRecord overflow;

  // A key that has a record of its own keeps it, so each is counted in just one place.
  const auto existing = [&]() -> TrafficRecord * {
    const bool isFull = used >= mostExact;
    if (TrafficRecord *exact = trafficSlot(key); exact != nullptr && exact->key == key)
      return exact;
    if (!isFull)
      return nullptr;
    if (key.communicator != TrafficRecord::bucketed)
      key = {key.peer, trafficBucket(key.communicator, key.tag), TrafficRecord::bucketed};
    TrafficRecord *bucket = trafficSlot(key);
    return bucket != nullptr && bucket->key == key ? bucket : nullptr;
  };
  if (TrafficRecord *counts = existing())
    return *counts;
  const std::lock_guard lock(mutex);
  if (TrafficRecord *counts = existing())
    return *counts;
  if (used == trafficSlots.size() / 2) {
    giveUpCounting();
    return overflow;
  }
  const std::size_t place = used % TrafficChunk().size();
  if (place == 0)
    chunk = allocateChunk<TrafficChunk>(ChunkKind::Traffic);
  TrafficRecord &counts = (*chunk)[place];
  counts.key = key;
  trafficSlot(key) = &counts;
  ++used;
  return counts;
}

} // namespace mpilint
