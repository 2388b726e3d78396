#include "runtime/record/Image.h"

#include "runtime/base/Hash.h"
#include "runtime/record/CallerAreas.h"

#include <bit>
#include <utility>

namespace mpilint::record {
namespace {

constexpr std::size_t briefHistory = 4;

/// Allocates nothing, so that a signal handler can use it.
template <class Write> class Packer {
public:
  Packer(Detail detail, Write write)
      : full_(detail == Detail::Full), isOutline_(detail == Detail::Outline), write_(write) {}

  void pack(ByteView file, Form form) {
    auto header = load<NodeHeader>(file);
    const std::size_t textSize = full_ ? std::min<std::size_t>(header.textUsed, textCapacity) : 0;
    const ByteView text = slice(file, textOffset, textSize);
    header.form = form;
    header.textUsed = text.size();
    write_(bytesOf(header));
    write_(text);
    for (int rank = 0; rank < header.rankCount && rankAreaOffset(rank) < file.size(); ++rank) {
      ByteView rest = chunksOfRank(file, rank);
      while (const auto chunk = takeChunk(rest))
        packChunk(*chunk);
    }
    put(ChunkKind::End, {});
  }

private:
  void put(ChunkKind kind, ByteView first, ByteView second = {}) {
    write_(bytesOf(ChunkHeader{kind, static_cast<std::uint32_t>(first.size() + second.size())}));
    write_(first);
    write_(second);
  }

  void packChunk(const Chunk &chunk) {
    switch (chunk.kind) {
    case ChunkKind::Unused:
      return;
    case ChunkKind::Thread:
      return packThread(chunk.bytes);
    case ChunkKind::History:
      return packHistory(chunk.bytes);
    case ChunkKind::Requests:
      return packUsed<RequestRecord>(chunk, [&](const auto &request) {
        return request.state > (full_ ? RequestState::Unused : RequestState::Inactive) &&
               (!isOutline_ || request.waiter != 0 || request.direction == Direction::Lock);
      });
    case ChunkKind::MessageUses:
      return packUsed<MessageUse>(
          chunk, [&](const auto &use) { return full_ && use.key.communicator != 0; });
    case ChunkKind::Handles:
      return packUsed<HandlesRecord>(
          chunk, [&](const auto &handles) { return full_ && handles.live != 0; });
    case ChunkKind::Traffic:
      return packUsed<TrafficRecord>(
          chunk, [&](const auto &counts) { return !isOutline_ && counts.key.communicator != 0; });
    case ChunkKind::Frees:
      return packUsed<FreeRecord>(
          chunk, [&](const auto &entry) { return full_ && entry.communicator != 0; });
    case ChunkKind::Frames:
      return full_ ? packFrames(chunk.bytes) : void();
    case ChunkKind::Paths:
      return full_ ? packPaths(chunk.bytes) : void();
    case ChunkKind::Callers:
      return full_ ? packCallers(chunk.bytes) : void();
    case ChunkKind::ScriptSample:
    case ChunkKind::ScriptException:
    case ChunkKind::Modules:
      return full_ ? put(chunk.kind, chunk.bytes) : void();
    default:
      return put(chunk.kind, chunk.bytes);
    }
  }

  template <class Element, class IsUsed> void packUsed(const Chunk &chunk, IsUsed isUsed) {
    forEachElement<Element>(chunk.bytes, [&](const Element &element) {
      if (isUsed(element))
        put(chunk.kind, bytesOf(element));
    });
  }

  void packThread(ByteView bytes) {
    thread_ = bytes;
    const std::size_t sleeping =
        full_ ? load<std::uint32_t>(bytes, offsetof(ThreadRecord, sleepingCount)) : 0;
    put(ChunkKind::Thread,
        slice(bytes, 0, offsetof(ThreadRecord, sleeping) + (sleeping * sizeof(FrameSlot))));
  }

  std::uint64_t collectivesNow() const {
    std::atomic_thread_fence(std::memory_order_acquire);
    const auto count = load<std::uint64_t>(thread_, offsetof(ThreadRecord, collectives));
    std::atomic_thread_fence(std::memory_order_acquire);
    return count;
  }

  void packHistory(ByteView ring) {
    const std::size_t capacity = ring.size() / sizeof(HistoryEntry);
    if (capacity == 0)
      return;
    // Without the barrier, a rank may have run far past the call that another is stuck in.
    const std::size_t brief = capacity > historyCapacity ? historyCapacity : briefHistory;
    const std::uint64_t end = collectivesNow();
    const std::size_t count = std::min({end, capacity - 1, full_ ? end : brief});
    write_(bytesOf(
        ChunkHeader{ChunkKind::History, static_cast<std::uint32_t>(count * sizeof(HistoryEntry))}));
    // A few at a time, since the stack may be small.
    std::array<HistoryEntry, 16> copies;
    for (std::uint64_t next = end - count; next != end;) {
      const auto piece = std::span(copies).first(std::min(copies.size(), end - next));
      for (HistoryEntry &copy : piece) {
        copy = load<HistoryEntry>(ring, next % capacity * sizeof copy);
        // The thread may have begun to overwrite it.
        if (collectivesNow() - next++ >= capacity)
          copy = {};
      }
      write_(std::as_bytes(piece));
    }
  }

  /// A trail is large, and those of a few ranks in one place tell as much as all.
  bool wantsTrail(std::uint64_t place) {
    constexpr int mostAtPlace = 8;
    for (auto &[known, count] : trails_) {
      if (count == 0 || known == place) {
        known = place;
        return ++count <= mostAtPlace;
      }
    }
    return true;
  }

  void packFrames(ByteView bytes) {
    const std::size_t depth = std::min(load<std::uint32_t>(bytes), ThreadFrames::capacity);
    const ByteView slots = slice(bytes, offsetof(ThreadFrames, slots), depth * sizeof(FrameSlot));
    put(ChunkKind::Frames, slice(bytes, 0, offsetof(ThreadFrames, slots)), slots);
    const auto current = load<CurrentCall>(thread_, offsetof(ThreadRecord, current));
    std::uint64_t place = mix(current.communicator, current.number);
    forEachElement<FrameSlot>(slots, [&](const FrameSlot &slot) {
      place = mix(place, std::bit_cast<std::uint64_t>(slot.word));
    });
    const ByteView trail = slice(bytes, offsetof(ThreadFrames, trail), sizeof(Trail));
    if (std::ranges::any_of(trail, [](std::byte byte) { return byte != std::byte{}; }) &&
        wantsTrail(place))
      put(ChunkKind::Trail, trail);
  }

  void packPaths(ByteView bytes) {
    const std::size_t words = load<std::uint32_t>(bytes, offsetof(RankPaths, logUsed));
    const std::size_t logSize = std::min(words * sizeof(std::uint64_t), sizeof(RankPaths::log));
    put(ChunkKind::Paths, slice(bytes, 0, offsetof(RankPaths, log) + logSize));
    const auto saved = load<std::uint32_t>(bytes, offsetof(RankPaths, partingCount));
    for (std::size_t i = 0; i < std::min(saved, RankPaths::partingsKept); ++i) {
      const ByteView parting =
          slice(bytes, offsetof(RankPaths, partings) + i * sizeof(SavedParting));
      const auto [communicator, number, path] = load<std::array<std::uint64_t, 3>>(parting);
      put(ChunkKind::Parting,
          slice(parting, 0,
                wantsTrail(mix(communicator, number, path)) ? sizeof(SavedParting)
                                                            : offsetof(SavedParting, trail)));
    }
  }

  void packCallers(ByteView bytes) {
    const std::size_t nodes = load<std::uint32_t>(bytes, offsetof(RankCallers, nodesUsed));
    const std::size_t size = std::min(nodes * sizeof(CallerNode), sizeof(RankCallers::nodes));
    put(ChunkKind::Callers, slice(bytes, 0, offsetof(RankCallers, nodes) + size));
    if (const std::size_t saved = std::min(load<std::uint32_t>(bytes), RankCallers::partingsKept))
      put(ChunkKind::CallerPartings,
          slice(bytes, offsetof(RankCallers, partings), saved * sizeof(UnwoundParting)));
  }

  bool full_;
  bool isOutline_;
  Write write_;
  ByteView thread_;
  std::array<std::pair<std::uint64_t, int>, 128> trails_{};
};

} // namespace

Image packImage(ByteView liveFile, Detail detail, Form form) {
  Image image;
  Packer(detail, [&](ByteView bytes) {
    image.insert(image.end(), bytes.begin(), bytes.end());
  }).pack(liveFile, form);
  return image;
}

void writeImage(ByteView record, Form form, const ImageSink &sink) {
  if (load<NodeHeader>(record).form != Form::Live)
    return sink(record);
  std::array<std::byte, 2 * kibibyte> buffer;
  std::size_t used = 0;
  Packer(Detail::Full, [&](ByteView bytes) {
    while (!bytes.empty()) {
      const std::size_t size = std::min(bytes.size(), buffer.size() - used);
      std::memcpy(buffer.data() + used, bytes.data(), size);
      bytes = bytes.subspan(size);
      if ((used += size) == buffer.size())
        sink(std::span(buffer).first(std::exchange(used, 0)));
    }
  }).pack(record, form);
  sink(std::span(buffer).first(used));
}

} // namespace mpilint::record
