// What the ranks of a node decide together. It lies in the live file, and is never saved.
#pragma once

#include "runtime/base/Clock.h"
#include "runtime/record/Layout.h"

namespace mpilint::recorder {

inline constexpr CommunicatorId everyCommunicator = UINT64_MAX;
/// Stands for the waits that are added to sends, where a communicator stands for its collectives'.
inline constexpr CommunicatorId everySend = UINT64_MAX - 1;

/// What must be released to end an added wait in that call.
inline CommunicatorId addedWaitOf(const CurrentCall &call) {
  return call.communicator != 0 ? call.communicator : everySend;
}

/// Who reports one cause. All-zero bytes are a free entry.
struct Claim {
  enum Stage : std::uint32_t { Open, Gathering, Committed, Printed };
  struct alignas(8) State {
    std::int32_t node = 0;
    Stage stage = Open; ///< For another node's claim, `Printed` means that it has our record.
  };

  /// False if a rank of this node or another has begun on the cause. Async-signal-safe.
  bool stake();
  bool isPrinted() const { return state.load().stage == Printed; }
  bool isOurs() const;

  std::atomic<std::uint64_t> cause;
  std::atomic<State> state;
};

/// The clock is the same for all ranks of a node.
struct NodeControl {
  using Time = std::atomic<Clock::time_point>;

  /// Null if there have been too many causes. 0 stands for whatever ends the job.
  Claim *claimOf(std::uint64_t cause);
  bool isEnding() const { return fatal.state.load().stage != Claim::Open; }
  void release(CommunicatorId id);
  bool isReleased(CommunicatorId id) const;

  /// Has every rank's watchdog look at its threads. Async-signal-safe.
  void wakeWatchdogs();
  /// Returns at once if `wakeUps` is no longer `seen`.
  void sleepUntilWoken(std::uint32_t seen, Clock::duration limit);

  Claim fatal;
  std::array<Claim, 256> warnings;

  std::array<std::atomic<CommunicatorId>, 32> released; ///< Filled from the front.

  std::atomic<std::uint32_t> wakeUps;
  Time searchedAt; ///< When a search for deadlocks last included this node.
  Time searchingUntil;
  Time folderSearchedAt; ///< The same for one that could use the folder channel.
  Time folderPolledAt;
  std::atomic<Clock::duration> longestWait; ///< Of those that have ended.
  Time movedAt;  ///< When a thread of this node was last seen to make a new MPI call.
  Time waitedAt; ///< When one was last in a long wait of ours, from which it can call MPI.
  Time lateReportedAt;
  std::atomic<std::uint32_t> lateReports;
  std::atomic<std::uint64_t> lastAnswered; ///< So that only one rank answers each query.
  std::atomic<std::uint64_t> lastAnsweredInFolder;
  std::atomic<bool> helpWanted;     ///< A rank that failed cannot reach the other nodes.
  std::atomic<Claim::Stage> saving; ///< On SIGTERM.

  /// Grows when a rank makes two collectives in a row that it never has. Each call reads it.
  alignas(64) std::atomic<std::uint32_t> newSteps;
};

inline constexpr std::size_t controlOffset = 512;
static_assert(sizeof(NodeHeader) <= controlOffset);
static_assert(controlOffset + sizeof(NodeControl) <= headerCapacity);

} // namespace mpilint::recorder
