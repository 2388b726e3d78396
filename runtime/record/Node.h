// This process's view of its node's live record, and what the node's ranks decide together.
#pragma once

#include "runtime/record/Chunks.h"
#include "runtime/record/NodeFile.h"

#include <chrono>
#include <thread>
#include <utility>

namespace mpilint::record {

using Clock = std::chrono::steady_clock;

inline constexpr CommunicatorId everyCommunicator = UINT64_MAX;

/// Who reports one cause. All-zero bytes are a free entry.
struct Claim {
  enum Stage : std::uint32_t { Open, Gathering, Committed, Printed };
  struct alignas(8) State {
    std::int32_t node = 0;
    Stage stage = Open; ///< For another node's claim, `Printed` means that it has our record.
  };

  std::atomic<std::uint64_t> cause;
  std::atomic<State> state;
};

/// Lies after the header in the live file, and is not saved. The clock is the same for all ranks.
struct NodeControl {
  using Time = std::atomic<Clock::time_point>;

  /// Null if there have been too many causes. 0 stands for whatever ends the job.
  Claim *claimOf(std::uint64_t cause);
  bool isEnding() const { return fatal.state.load().stage != Claim::Open; }
  void release(CommunicatorId id);
  bool isReleased(CommunicatorId id) const;

  Claim fatal;
  std::array<Claim, 256> warnings;

  std::array<std::atomic<CommunicatorId>, 32> released; ///< Filled from the front.

  Time inspectedAt; ///< When a search for deadlocks last included this node.
  Time inspectingUntil;
  Time movedAt;  ///< When a thread of this node was last seen to make a new MPI call.
  Time waitedAt; ///< When one was last in a long wait of ours.
  Time lateReportedAt;
  std::atomic<std::uint32_t> lateReports;
  std::atomic<std::uint64_t> lastAnswered; ///< So that only one rank answers each query.
  std::atomic<bool> helpWanted;            ///< A rank that failed cannot reach the other nodes.
  std::atomic<Claim::Stage> saving;        ///< On SIGTERM.
};

inline constexpr std::size_t controlOffset = 512;
static_assert(sizeof(NodeHeader) <= controlOffset);
static_assert(controlOffset + sizeof(NodeControl) <= headerCapacity);

/// None of it is ever destroyed: MPI may be called from the last destructor of the process.
struct LiveNode {
  NodeFile *file = nullptr;
  NodeControl *control = nullptr;
  RankRecord *self = nullptr;
  const char *runFolder = "";         ///< Where the record is saved on a fault.
  const char *runFolderName = "";     ///< The same, as the user would type it.
  std::atomic<bool> watching = false; ///< Checks are on, and the record has not been stopped.

  /// False in a forked child, and before and after the job.
  bool isWatchedProcess() const;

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
};

inline constinit LiveNode live;

/// Starts this rank's chunks in `live.file`, and sets `live.self`. False if no memory is left.
bool startRankArea(int localRank, int worldRank);

/// Zeroed memory in this rank's area. If the area is full, it is memory that no report sees. Only
/// the first `committed` bytes may be touched at once.
void *allocateChunk(ChunkKind kind, std::size_t size, std::size_t alignment = 8,
                    std::size_t committed = SIZE_MAX);
template <class T> T *allocateChunk(ChunkKind kind) {
  return static_cast<T *>(allocateChunk(kind, sizeof(T)));
}
/// A later chunk of the same size reuses it.
void releaseChunk(void *chunk);
bool isRecorded(const void *chunk);

/// Adds text to the node's pool, unless it is there. Empty if it does not fit.
TextRef internText(std::string_view text);

/// Sleeps between tests, and is async-signal-safe if the test is. False if time ran out.
template <class Done> bool sleepUntil(Done done, Clock::duration limit) {
  for (const auto deadline = Clock::now() + limit; !done();) {
    if (Clock::now() > deadline)
      return false;
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
  return true;
}

} // namespace mpilint::record
