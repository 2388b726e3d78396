#include "runtime/intercept/Traffic.h"

#include "runtime/record/Node.h"

#include <cstdlib>
#include <mutex>

namespace mpilint {

using namespace record;

void startTraffic() {
  // Untouched pages cost nothing, so this stays small in a large job.
  detail::trafficByPeer = static_cast<std::atomic<TrafficRecord *> *>(
      std::calloc(placement.size, sizeof *detail::trafficByPeer));
}

void giveUpCounting() { live.self->uncounted = 1; }

TrafficRecord &detail::addPeer(int peer) {
  using TrafficChunk = std::array<TrafficRecord, 16>;
  constexpr std::size_t mostPeers = 2048;
  static constinit std::mutex mutex;
  static TrafficChunk *chunk = nullptr;
  static std::size_t peers = 0;
  static constinit TrafficRecord overflow;

  const std::lock_guard lock(mutex);
  TrafficRecord *traffic = trafficByPeer[peer];
  if (traffic == nullptr && peers == mostPeers) {
    giveUpCounting();
    traffic = &overflow;
  } else if (traffic == nullptr) {
    const std::size_t place = peers++ % TrafficChunk().size();
    if (place == 0)
      chunk = allocateChunk<TrafficChunk>(ChunkKind::Traffic);
    traffic = &(*chunk)[place];
    traffic->peer = peer;
    shared(traffic->used).store(1);
  }
  trafficByPeer[peer] = traffic;
  return *traffic;
}

} // namespace mpilint
