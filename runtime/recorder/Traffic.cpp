#include "runtime/recorder/Traffic.h"

namespace mpilint::recorder {

Traffic::Route &Traffic::addRoute(TrafficRecord::Key key) {
  constexpr std::size_t mostExact = 1024;
  // A key that has a record of its own keeps it, so each is counted in just one place.
  const auto existing = [&]() -> Route * {
    const bool isFull = counts_.used() >= mostExact;
    if (Route *exact = slotOf(key); exact != nullptr && exact->key == key)
      return exact;
    if (!isFull)
      return nullptr;
    key = {key.peer, static_cast<std::int32_t>(key.bucket()), TrafficRecord::bucketed};
    Route *bucket = slotOf(key);
    return bucket != nullptr && bucket->key == key ? bucket : nullptr;
  };
  if (Route *route = existing())
    return *route;
  const std::lock_guard lock(mutex_);
  if (Route *route = existing())
    return *route;
  if (counts_.used() == slots_.size() / 2) {
    giveUpCounting();
    return noRoute_;
  }
  auto *route = new Route{key, nullptr, {&noUse_, &noUse_}};
  // A reader that finds the table full must find this key in it.
  std::atomic<Route *> &slot = slotOf(key);
  route->counts = &counts_.next();
  route->counts->key = key;
  slot = route;
  counts_.add();
  return *route;
}

MessageUse &Traffic::findUse(Route &route, Direction direction, std::uint64_t returnAddress,
                             std::uint64_t fingerprint) {
  constexpr std::size_t mostUses = 8192;
  constexpr std::size_t mostOfRoute = 256;
  std::unique_lock lock(mutex_, std::defer_lock);
  if (placement().threadMultiple)
    lock.lock();
  auto found = std::ranges::find_if(route.uses, [&](const MessageUse *use) {
    return use->site.returnAddress == returnAddress && use->fingerprint == fingerprint &&
           use->direction == direction;
  });
  if (found == route.uses.end()) {
    if (uses_.used() == mostUses || route.uses.size() == mostOfRoute || &route == &noRoute_) {
      lacksUses_[route.key.bucket()] = true;
      return noUse_;
    }
    found = route.uses.insert(found, &uses_.add());
    **found = {.key = route.key,
               .site = {returnAddress},
               .fingerprint = fingerprint,
               .direction = direction};
  }
  route.latest[direction == Direction::Send].store(*found, std::memory_order_release);
  return **found;
}

PathId Traffic::describeFirst(const Route &route, MessageUse &use, Call call, TypeCode element,
                              PathId path, Caller caller) {
  use.call = call;
  use.element = element;
  if (use.direction == Direction::Send && route.counts->sentAt == 0)
    route.counts->sentAt = thisThread().current.returnAddress;
  return path == 0 && caller.returnAddress != 0 && isChecking() ? capturePath(caller) : path;
}

TrafficSums Traffic::sums() const {
  TrafficSums sums;
  std::ranges::copy(lacksUses_, sums.unknownTypes.begin());
  const int self = placement().rank;
  for (const Route *route : slots_) {
    if (route == nullptr)
      continue;
    const std::size_t bucket = route->key.bucket();
    const int peer = route->key.peer;
    // The counts wrap around, so only the lower half of their sum means anything.
    sums.unreceived[bucket] += route->counts->sent - route->counts->received;
    for (const MessageUse *use : route->uses) {
      sums.unknownTypes[bucket] += use->fingerprint == 0 && use->bytes != 0 ? 1 : 0;
      sums.types[bucket] += use->direction == Direction::Send
                                ? (mix(self, peer, use->fingerprint) | 1) * use->bytes
                                : (mix(peer, self, use->fingerprint) | 1) * -use->bytes;
    }
  }
  return sums;
}

} // namespace mpilint::recorder
