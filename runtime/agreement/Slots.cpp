#include "runtime/agreement/Slots.h"

#include <algorithm>

namespace mpilint::agreement {

const SlotBlock *SlotArea::find(CommunicatorId id, std::uint32_t hint) const {
  const std::uint32_t count = used.load(std::memory_order_acquire);
  std::uint32_t index = hint < count ? hint : 0;
  for (std::uint32_t tried = 0; tried < count; ++tried, index = index + 1 < count ? index + 1 : 0)
    if (owners[index].load(std::memory_order_acquire) == id)
      return &blocks[index];
  return nullptr;
}

SlotBlock *SlotPool::reuse() {
  // A few tries keep up with the frees, and blocks that a peer never frees cost no long search.
  constexpr std::size_t mostTries = 4;
  for (std::size_t tries = std::min(retired_.size(), mostTries); tries != 0; --tries) {
    Retired oldest = std::move(retired_.front());
    retired_.pop_front();
    const auto stillReads = [&](const SlotBlock *reader) {
      return reader && reader->readerOf.load(std::memory_order_acquire) == oldest.id;
    };
    if (std::ranges::none_of(oldest.readers, stillReads))
      return &area_.blocks[oldest.index];
    retired_.push_back(std::move(oldest));
  }
  return nullptr;
}

SlotBlock *SlotPool::grow() {
  const std::uint32_t index = area_.used;
  if (index == SlotArea::capacity || !commit_(&area_.owners[index], sizeof(CommunicatorId)) ||
      !commit_(&area_.blocks[index], sizeof(SlotBlock)))
    return nullptr;
  area_.used = index + 1;
  return &area_.blocks[index];
}

SlotBlock *SlotPool::take(CommunicatorId id) {
  const std::scoped_lock lock(mutex_);
  if (area_.full)
    return nullptr;
  SlotBlock *block = reuse();
  if (!block)
    block = grow();
  if (!block) {
    area_.full = true;
    return nullptr;
  }
  block->readerOf.store(id, std::memory_order_release);
  for (auto &start : block->starts)
    start.store(0, std::memory_order_relaxed);
  for (Slot &slot : block->rounds)
    slot.stamp.store(0, std::memory_order_relaxed);
  block->verdict.stamp.store(0, std::memory_order_relaxed);
  area_.owners[indexOf(*block)].store(id, std::memory_order_release);
  return block;
}

void SlotPool::give(SlotBlock &block, std::vector<const SlotBlock *> readers) {
  const std::scoped_lock lock(mutex_);
  retired_.push_back({indexOf(block), block.readerOf.exchange(0), std::move(readers)});
}

} // namespace mpilint::agreement
