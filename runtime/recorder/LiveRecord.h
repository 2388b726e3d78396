// This process's view of its node's live record, and the chunks of its own part.
#pragma once

#include "runtime/record/Chunks.h"
#include "runtime/record/NodeFile.h"
#include "runtime/recorder/Job.h"
#include "runtime/recorder/NodeControl.h"

#include <map>
#include <mutex>

namespace mpilint::recorder {

class LiveRecord : public Part<LiveRecord> {
public:
  /// Starts this rank's part of that file. False if there is no file or no room.
  bool moveInto(std::unique_ptr<NodeFile> nodeFile, int localRank);

  std::unique_ptr<NodeFile> file;
  NodeControl *control = nullptr;
  RankRecord *self = nullptr;
  std::string runFolder;     ///< Where the record is saved on a fault.
  std::string runFolderName; ///< The same, as the user would type it.

  RankRecord &rank(int localRank) const {
    return *reinterpret_cast<RankRecord *>(file->rankArea(localRank) + sizeof(ChunkHeader));
  }

  /// Visits each live chunk of that kind as a `T`.
  template <class T, class Visit> void forEach(int localRank, ChunkKind kind, Visit visit) const {
    ByteView rest = chunksOfRank(file->bytes(), localRank);
    std::atomic_thread_fence(std::memory_order_acquire);
    while (const auto chunk = takeChunk(rest))
      if (chunk->kind == kind)
        visit(*reinterpret_cast<T *>(const_cast<std::byte *>(chunk->bytes.data())));
  }

  /// Zeroed memory in this rank's area. If the area is full, it is memory that no report sees. Only
  /// the first `committed` bytes may be touched at once.
  void *allocateChunk(ChunkKind kind, std::size_t size, std::size_t alignment = 8,
                      std::size_t committed = SIZE_MAX);
  template <class T> T *allocateChunk(ChunkKind kind) {
    return static_cast<T *>(allocateChunk(kind, sizeof(T)));
  }
  /// A later chunk of the same size reuses it.
  void releaseChunk(void *chunk);
  bool isRecorded(const void *chunk) const;

  /// Adds text to the node's pool, unless it is there. Empty if it does not fit.
  TextRef internText(std::string_view text) const;

  /// Cheap unless a library has been loaded since the last time.
  void recordModules();

  /// A local rank's `slotAreaSize` bytes: zeroed and page-aligned. Neither read nor write any part
  /// before it is committed.
  std::byte *slotArea(int localRank) const { return file->rankArea(localRank) + chunkCapacity; }
  /// Backs that part of a slot area with memory; false if none is left. Any local rank may commit
  /// any part, more than once. The first 64 KiB of each area need no call.
  bool commitSlots(int localRank, std::size_t offset, std::size_t size) const;

private:
  ChunkHeader *appendChunk(std::size_t size, std::size_t alignment, std::size_t committed);

  std::mutex chunkMutex_;
  std::byte *start_ = nullptr;
  std::size_t communicatorBytes_ = 0;
  std::map<std::size_t, std::vector<ChunkHeader *>> released_;

  std::mutex moduleMutex_;
  unsigned long long loadsSeen_ = 0;
  void *modules_ = nullptr;
};

inline LiveRecord &live() { return LiveRecord::get(); }

/// Hands out the zeroed elements of chunks of one kind, which are never given back. One thread at a
/// time may use it.
template <class Element, ChunkKind Kind> class ChunkElements {
public:
  /// The one that `add` will give.
  Element &next() {
    if (used_ == allocated_) {
      chunk_ = live().allocateChunk<Elements>(Kind);
      allocated_ += chunk_->size();
    }
    return (*chunk_)[used_ % chunk_->size()];
  }
  Element &add() {
    Element &element = next();
    ++used_;
    return element;
  }
  std::size_t used() const { return used_; }

private:
  using Elements = std::array<Element, 64>;

  Elements *chunk_ = nullptr;
  std::size_t allocated_ = 0;
  std::atomic<std::size_t> used_ = 0;
};

/// False in a forked child, and whenever checks are off.
bool isCheckedProcess();

} // namespace mpilint::recorder
