#include "runtime/record/Node.h"

#include <cstdlib>
#include <map>
#include <mutex>
#include <unistd.h>

namespace mpilint::record {
namespace {

/// Communicators can be countless, so they leave room for threads and requests.
constexpr std::size_t communicatorCapacity = chunkCapacity / 2;

struct Arena {
  std::mutex mutex;
  std::byte *start = nullptr;
  std::size_t communicatorBytes = 0;
  std::map<std::size_t, std::vector<ChunkHeader *>> released;
};

Arena &arena() {
  static auto &theArena = *new Arena;
  return theArena;
}

ChunkHeader *appendChunk(std::size_t size, std::size_t alignment, std::size_t committed) {
  const std::size_t used = live.self->chunkBytes;
  const std::size_t payload = roundUp(used + sizeof(ChunkHeader), alignment);
  std::byte *start = arena().start;
  if (payload + size > chunkCapacity ||
      !live.file->commit(start + used, payload - used + std::min(size, committed)))
    return nullptr;
  auto *header = reinterpret_cast<ChunkHeader *>(start + payload) - 1;
  if (const std::size_t gap = payload - sizeof(ChunkHeader) - used; gap != 0)
    reinterpret_cast<ChunkHeader *>(start + used)->size = gap - sizeof(ChunkHeader);
  header->size = size;
  shared(live.self->chunkBytes).store(payload + size, std::memory_order_release);
  return header;
}

} // namespace

Claim *NodeControl::claimOf(std::uint64_t cause) {
  if (cause == 0)
    return &fatal;
  for (std::size_t probe = 0; probe < warnings.size(); ++probe) {
    Claim &claim = warnings[(cause + probe) % warnings.size()];
    std::uint64_t found = claim.cause;
    if (found == cause ||
        (found == 0 && (claim.cause.compare_exchange_strong(found, cause) || found == cause)))
      return &claim;
  }
  return nullptr;
}

void NodeControl::release(CommunicatorId id) {
  for (auto &entry : released)
    if (CommunicatorId found = 0; entry.compare_exchange_strong(found, id) || found == id)
      return;
}

bool NodeControl::isReleased(CommunicatorId id) const {
  for (const auto &entry : released)
    if (const CommunicatorId found = entry; found == 0 || found == id || found == everyCommunicator)
      return found != 0;
  return false;
}

bool LiveNode::isWatchedProcess() const { return watching && self->process == getpid(); }

bool startRankArea(int localRank, int worldRank) {
  constexpr std::size_t size = roundUp(sizeof(RankRecord), sizeof(ChunkHeader));
  std::byte *start = live.file->rankArea(localRank);
  if (!live.file->commit(start, sizeof(ChunkHeader) + size))
    return false;
  arena().start = start;
  arena().released.clear();
  *reinterpret_cast<ChunkHeader *>(start) = {ChunkKind::Rank, size};
  live.self = &live.rank(localRank);
  live.self->rank = worldRank;
  live.self->process = getpid();
  live.self->chunkBytes = sizeof(ChunkHeader) + size;
  return true;
}

void *allocateChunk(ChunkKind kind, std::size_t size, std::size_t alignment,
                    std::size_t committed) {
  size = roundUp(size, sizeof(ChunkHeader));
  Arena &state = arena();
  const std::lock_guard lock(state.mutex);
  const bool rationed = kind == ChunkKind::Communicator || kind == ChunkKind::Group;
  ChunkHeader *header = nullptr;
  if (auto &spare = state.released[size]; !spare.empty() && alignment == sizeof(ChunkHeader)) {
    header = spare.back();
    spare.pop_back();
    std::memset(static_cast<void *>(header + 1), 0, size);
  } else if (!rationed || state.communicatorBytes < communicatorCapacity) {
    header = appendChunk(size, alignment, committed);
    state.communicatorBytes += rationed ? size : 0;
  }
  if (header == nullptr) {
    live.self->full = 1;
    return std::calloc(1, size);
  }
  header->kind = kind;
  return header + 1;
}

bool isRecorded(const void *chunk) {
  return reinterpret_cast<std::uintptr_t>(chunk) - reinterpret_cast<std::uintptr_t>(arena().start) <
         chunkCapacity;
}

void releaseChunk(void *chunk) {
  if (!isRecorded(chunk))
    return std::free(chunk);
  ChunkHeader *header = static_cast<ChunkHeader *>(chunk) - 1;
  const std::lock_guard lock(arena().mutex);
  header->kind = ChunkKind::Unused;
  arena().released[header->size].push_back(header);
}

TextRef internText(std::string_view text) {
  char *pool = reinterpret_cast<char *>(live.file->bytes().data()) + textOffset;
  const auto used = shared(live.file->header().textUsed);
  const auto size = static_cast<std::uint32_t>(text.size());
  std::uint32_t offset = used.load();
  if (const void *found = memmem(pool, offset, text.data(), size))
    return {static_cast<std::uint32_t>(static_cast<const char *>(found) - pool), size};
  do {
    if (offset + size > textCapacity || !live.file->commit(pool + offset, size))
      return {};
  } while (!used.compare_exchange_weak(offset, offset + size));
  text.copy(pool + offset, size);
  return {offset, size};
}

} // namespace mpilint::record
