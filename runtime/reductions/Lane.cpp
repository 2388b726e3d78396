// Hands out lanes, and synchronises the ranks that read them.
#include "runtime/reductions/Lane.h"

#include "runtime/waiting/WaitLoop.h"

#include <bit>

namespace mpilint::reductions {

struct Lane::Shared {
  alignas(128) std::atomic<std::uint64_t> steps;
  alignas(4096) std::byte data[capacity];
};

namespace {

/// One thread needs two: its peers may still be reading the last.
constexpr std::size_t laneCount = 4;

struct LaneOffer {
  std::uint64_t index = laneCount;
  std::uint64_t steps = 0;
};

} // namespace

Lane::Shared *Lane::sharedOf(int localRank, std::size_t index) {
  static_assert(laneCount * sizeof(Shared) <= laneAreaSize);
  return reinterpret_cast<Shared *>(live().slotArea(localRank) + laneAreaOffset) + index;
}

bool Lane::prepare(std::size_t index) {
  if (shared_ == nullptr &&
      live().commitSlots(placement().localRank, laneAreaOffset + index * sizeof(Shared),
                         sizeof(Shared))) {
    shared_ = sharedOf(placement().localRank, index);
    index_ = index;
  }
  return shared_ != nullptr;
}

Lane *Lane::acquire(std::uint64_t communicator, std::uint64_t meetings) {
  static Lane *const lanes = new Lane[laneCount];
  // Asking the members costs a cache miss each, so first look for a lane that is known to be free.
  for (const bool ask : {false, true}) {
    for (std::size_t index = 0; index < laneCount; ++index) {
      Lane &lane = lanes[index];
      if (lane.taken_.exchange(true, std::memory_order_acquire))
        continue;
      const bool passed = lane.communicator_ == communicator && lane.meeting_ < meetings;
      if ((passed || lane.members_.empty() || (ask && lane.allHaveStepped())) &&
          lane.prepare(index)) {
        lane.members_.clear();
        lane.communicator_ = communicator;
        lane.meeting_ = meetings + 1;
        return &lane;
      }
      lane.taken_.store(false, std::memory_order_release);
    }
  }
  return nullptr;
}

Offer Lane::offerOf(const Lane *lane) {
  return std::bit_cast<Offer>(lane != nullptr ? LaneOffer{lane->index_, lane->allSteps_}
                                              : LaneOffer{});
}

std::byte *Lane::data() const { return shared_->data; }

std::byte *Lane::scratch() {
  if (!scratch_)
    scratch_ = std::make_unique_for_overwrite<std::byte[]>(capacity);
  return scratch_.get();
}

const std::byte *Lane::dataOf(int rank) const { return members_[rank].shared->data; }

bool Lane::join(std::span<const Offer *const> offers, std::span<const int> localRanks) {
  steps_ = 0;
  for (std::size_t rank = 0; rank < offers.size(); ++rank) {
    const auto offer = std::bit_cast<LaneOffer>(*offers[rank]);
    if (offer.index >= laneCount) {
      members_.clear();
      break;
    }
    members_.push_back({sharedOf(localRanks[rank], offer.index), offer.steps});
  }
  return !members_.empty();
}

void Lane::step() {
  ++steps_;
  arrived_ = 0;
  shared_->steps.store(++allSteps_, std::memory_order_release);
}

bool Lane::allHaveStepped() {
  for (; arrived_ < members_.size(); ++arrived_) {
    const Member &member = members_[arrived_];
    if (member.shared->steps.load(std::memory_order_acquire) < member.firstStep + steps_)
      return false;
  }
  return true;
}

void Lane::barrier() {
  step();
  for (WaitLoop loop; !allHaveStepped();)
    loop.pause();
}

void Lane::release() {
  if (!members_.empty())
    step();
  taken_.store(false, std::memory_order_release);
}

} // namespace mpilint::reductions
