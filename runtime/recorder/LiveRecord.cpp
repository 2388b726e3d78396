#include "runtime/recorder/LiveRecord.h"

#include "runtime/recorder/Settings.h"

#include <cstdlib>
#include <unistd.h>
#include <utility>

namespace mpilint::recorder {
namespace {

/// Communicators can be countless, so they leave room for threads and requests.
constexpr std::size_t communicatorCapacity = chunkCapacity / 2;
constexpr std::size_t committedSlotBytes = 64 * kibibyte;

} // namespace

bool isCheckedProcess() { return isChecking() && live().self->process == getpid(); }

bool LiveRecord::moveInto(std::unique_ptr<NodeFile> nodeFile, int localRank) {
  constexpr std::size_t size = roundUp(sizeof(RankRecord), sizeof(ChunkHeader));
  file = std::move(nodeFile);
  if (!file || !file->commit(file->rankArea(localRank), sizeof(ChunkHeader) + size) ||
      !commitSlots(localRank, 0, committedSlotBytes))
    return false;
  file->markAlive(localRank);
  control = reinterpret_cast<NodeControl *>(file->bytes().data() + controlOffset);
  start_ = file->rankArea(localRank);
  released_.clear();
  loadsSeen_ = 0;
  modules_ = nullptr;

  *reinterpret_cast<ChunkHeader *>(start_) = {ChunkKind::Rank, size};
  self = &rank(localRank);
  self->rank = placement().rank;
  self->process = getpid();
  self->chunkBytes = sizeof(ChunkHeader) + size;
  self->threadMultiple = placement().threadMultiple ? 1 : 0;
  self->withoutBarrier = options().barrier ? 0 : 1;
  self->settings = internText(selectSettings(environ));
  recordModules();
  return true;
}

bool LiveRecord::commitSlots(int localRank, std::size_t offset, std::size_t size) const {
  return offset + size <= slotAreaSize && file->commit(slotArea(localRank) + offset, size);
}

ChunkHeader *LiveRecord::appendChunk(std::size_t size, std::size_t alignment,
                                     std::size_t committed) {
  const std::size_t used = self->chunkBytes;
  const std::size_t payload = roundUp(used + sizeof(ChunkHeader), alignment);
  if (payload + size > chunkCapacity ||
      !file->commit(start_ + used, payload - used + std::min(size, committed)))
    return nullptr;
  auto *header = reinterpret_cast<ChunkHeader *>(start_ + payload) - 1;
  if (const std::size_t gap = payload - sizeof(ChunkHeader) - used; gap != 0)
    reinterpret_cast<ChunkHeader *>(start_ + used)->size = gap - sizeof(ChunkHeader);
  header->size = size;
  shared(self->chunkBytes).store(payload + size, std::memory_order_release);
  return header;
}

void *LiveRecord::allocateChunk(ChunkKind kind, std::size_t size, std::size_t alignment,
                                std::size_t committed) {
  size = roundUp(size, sizeof(ChunkHeader));
  const std::lock_guard lock(chunkMutex_);
  const bool rationed = kind == ChunkKind::Communicator || kind == ChunkKind::Group;
  ChunkHeader *header = nullptr;
  if (auto &spare = released_[size]; !spare.empty() && alignment == sizeof(ChunkHeader)) {
    header = spare.back();
    spare.pop_back();
    std::memset(static_cast<void *>(header + 1), 0, size);
  } else if (!rationed || communicatorBytes_ < communicatorCapacity) {
    header = appendChunk(size, alignment, committed);
    communicatorBytes_ += rationed ? size : 0;
  }
  if (header == nullptr) {
    self->full = 1;
    return std::calloc(1, size);
  }
  header->kind = kind;
  return header + 1;
}

bool LiveRecord::isRecorded(const void *chunk) const {
  return reinterpret_cast<std::uintptr_t>(chunk) - reinterpret_cast<std::uintptr_t>(start_) <
         chunkCapacity;
}

void LiveRecord::releaseChunk(void *chunk) {
  if (!isRecorded(chunk))
    return std::free(chunk);
  ChunkHeader *header = static_cast<ChunkHeader *>(chunk) - 1;
  const std::lock_guard lock(chunkMutex_);
  header->kind = ChunkKind::Unused;
  released_[header->size].push_back(header);
}

TextRef LiveRecord::internText(std::string_view text) const {
  char *pool = reinterpret_cast<char *>(file->bytes().data()) + textOffset;
  const auto used = shared(file->header().textUsed);
  const auto size = static_cast<std::uint32_t>(text.size());
  std::uint32_t offset = used.load();
  if (const void *found = memmem(pool, offset, text.data(), size))
    return {static_cast<std::uint32_t>(static_cast<const char *>(found) - pool), size};
  do {
    if (offset + size > textCapacity || !file->commit(pool + offset, size))
      return {};
  } while (!used.compare_exchange_weak(offset, offset + size));
  text.copy(pool + offset, size);
  return {offset, size};
}

} // namespace mpilint::recorder
