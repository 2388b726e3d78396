#include "runtime/agreement/Rounds.h"

#include <algorithm>
#include <bit>

namespace mpilint::agreement {
namespace {

/// About as long as a cache line takes to arrive; going to the link sooner would add its latency.
constexpr int spinsPerVisit = 400;
constexpr int shapeBits = 20;

const Slot *roundSlot(const SlotBlock &block, unsigned slot) { return &block.rounds[slot]; }
const Slot *verdictSlot(const SlotBlock &block, unsigned) { return &block.verdict; }

void prefetchForWriting(const void *line) {
#ifdef __x86_64__
  // Compilers emit it only for a named processor, though every x86-64 one accepts it.
  asm volatile("prefetchw %0" : : "m"(*static_cast<const char *>(line)));
#else
  __builtin_prefetch(line, 1);
#endif
}

template <class Block> auto &startOf(Block &block, std::uint64_t number) {
  return block.starts[number % block.starts.size()];
}

} // namespace

Rounds::~Rounds() {
  // After a release, mates that we never met may still come to read the block.
  if (own_ && !released_)
    pool_.give(*own_, std::move(peers_));
  else if (own_)
    own_->readerOf = 0;
}

void Rounds::open() {
  peers_.resize(places_.mates.size());
  if (peers_.size() > 1)
    peers_[places_.self] = own_ = pool_.take(id_);
}

const SlotBlock *Rounds::peer(std::size_t mate) {
  if (!peers_[mate])
    peers_[mate] = places_.mates[mate]->find(id_, own_ ? pool_.indexOf(*own_) : 0);
  return peers_[mate];
}

inline Rounds::Arrival Rounds::await(std::size_t mate,
                                     const Slot *(*pick)(const SlotBlock &, unsigned),
                                     std::uint64_t number, RoundLink &link) {
  const SlotBlock *block = peers_[mate];
  while (!block) {
    const bool full = places_.mates[mate]->full;
    if ((block = peer(mate)))
      break;
    if (full)
      return Arrival::NoRoom;
    if (!link.keepWaiting())
      return Arrival::Released;
  }
  const Slot &slot = *pick(*block, lastSlot_);
  for (int spins = spinsPerVisit;; spins = 1) {
    for (; spins != 0; --spins)
      if (slot.holds(round_))
        return Arrival::Here;
    const unsigned otherWait = ~lastSlot_ & 2;
    if (startOf(*block, number).load(std::memory_order_acquire) >> shapeBits == number ||
        block->rounds[otherWait].holds(round_) || block->rounds[otherWait + 1].holds(round_))
      return Arrival::OtherCall;
    if (!link.keepWaiting())
      return Arrival::Released;
  }
}

inline bool Rounds::addMates(std::uint64_t number, Tally &total, RoundLink &link) {
  // Asking for all the lines at once overlaps their transfers.
  if (peers_.size() > 2)
    for (const SlotBlock *block : peers_)
      if (block)
        __builtin_prefetch(&block->rounds[lastSlot_]);
  for (std::size_t mate = 0; mate < peers_.size(); ++mate) {
    if (mate == places_.self)
      continue;
    switch (await(mate, roundSlot, number, link)) {
    case Arrival::Here:
      total.merge(peers_[mate]->rounds[lastSlot_].read());
      break;
    case Arrival::NoRoom:
      total.flags |= Tally::NoRoom;
      break;
    case Arrival::OtherCall:
      total.flags |= Tally::OtherCall;
      break;
    case Arrival::Released:
      return false;
    }
  }
  return true;
}

bool Rounds::addNodes(Tally &total, RoundLink &link) const {
  const std::vector<int> &leaders = places_.leaders;
  const std::size_t node = places_.node;
  const std::size_t doubling = std::bit_floor(leaders.size());
  Tally other;
  // The nodes past a power of two each let another speak for them.
  if (node >= doubling) {
    const bool met = link.exchange(leaders[node - doubling], round_, &total, &other);
    total = other;
    return met;
  }
  const bool speaksForAnother = node + doubling < leaders.size();
  if (speaksForAnother) {
    if (!link.exchange(leaders[node + doubling], round_, nullptr, &other))
      return false;
    total.merge(other);
  }
  for (std::size_t bit = 1; bit < doubling; bit *= 2) {
    if (!link.exchange(leaders[node ^ bit], round_, &total, &other))
      return false;
    total.merge(other);
  }
  return !speaksForAnother || link.exchange(leaders[node + doubling], round_, &total, nullptr);
}

bool Rounds::awaitVerdict(std::uint64_t number, Tally &total, RoundLink &link) {
  const Arrival arrival = await(0, verdictSlot, number, link);
  if (arrival == Arrival::Here)
    total = peers_[0]->verdict.read();
  else
    total.flags |= arrival == Arrival::NoRoom ? Tally::NoRoom : Tally::OtherCall;
  return arrival != Arrival::Released;
}

bool Rounds::meet(std::uint64_t number, Wait wait, Tally &total, RoundLink &link,
                  const Payload *payload) {
  ++round_;
  if (released_ && wait == Wait::Added)
    return false;
  if (peers_.empty())
    open();
  const auto kind = static_cast<std::uint8_t>(wait);
  lastSlot_ = 2 * kind + (turn_[kind] ^= 1);

  const bool leads = places_.self == 0;
  const bool spread = places_.leaders.size() > 1;
  bool met = true;
  if (own_) {
    if (payload)
      own_->rounds[lastSlot_].payload = ownPayload_ = *payload;
    own_->rounds[lastSlot_].write(round_, total);
    met = leads || !spread ? addMates(number, total, link) : awaitVerdict(number, total, link);
  } else if (peers_.size() > 1) {
    // Nobody waits for a rank without a block, so it must not read theirs.
    total.flags |= Tally::NoRoom;
  }
  if (leads && spread) {
    met = met && addNodes(total, link);
    if (met && own_)
      own_->verdict.write(round_, total);
  }
  // Its readers are done with the other slot. Taking its line back now, while the call goes on,
  // saves the next round one of its two transfers.
  if (own_)
    prefetchForWriting(&own_->rounds[lastSlot_ ^ 1]);
  released_ |= !met;
  return met;
}

void Rounds::forEachShown(std::uint64_t number,
                          const std::function<void(const ShownCall &)> &visit) {
  for (std::size_t mate = 0; mate < peers_.size(); ++mate)
    if (const SlotBlock *block = mate != places_.self ? peer(mate) : nullptr)
      // The mate may have freed the communicator, and given its block to another.
      if (const auto call = block->rounds[number % 2].shown(number); call && block->readerOf == id_)
        visit(*call);
}

bool Rounds::start(std::uint64_t number, std::uint64_t shape) {
  if (peers_.empty())
    open();
  if (!own_)
    return true;
  const std::uint64_t mine = number << shapeBits | shape >> (64 - shapeBits);
  // Sequentially consistent, so that of two neighbours at least one sees the other.
  startOf(*own_, number) = mine;
  const auto differs = [&](std::size_t mate) {
    const SlotBlock *block = mate < peers_.size() ? peer(mate) : nullptr;
    const std::uint64_t theirs = block ? startOf(*block, number).load() : 0;
    return theirs >> shapeBits == number && theirs != mine && block->readerOf == id_;
  };
  return !differs(places_.self - 1) && !differs(places_.self + 1);
}

} // namespace mpilint::agreement
