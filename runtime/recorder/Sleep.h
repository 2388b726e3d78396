// Functions and branches that run far more often than MPI is called are put to sleep, and then
// call no hook. Such a function keeps its frame word among its variables, where it is found again.
#pragma once

#include "runtime/record/PathAreas.h"

#include <atomic>
#include <optional>

namespace mpilint::recorder {

/// How many functions and branches have ever been put to sleep.
extern constinit std::atomic<std::uint32_t> sleeperCount;

inline bool anyHasSlept() { return sleeperCount.load(std::memory_order_relaxed) != 0; }

/// `code` is an address in the function, or 0 for a branch.
void putToSleep(SleepState &state, std::uintptr_t code);

/// Counts one run. True at the end of `runsPerRound` of them, if the thread has meanwhile captured
/// fewer than a quarter as many paths. What is in step with MPI therefore never sleeps.
inline bool isDueToSleep(SleepState &state, std::uint32_t captures) {
  // While awake, the pace holds the runs of this round, and above them when it began.
  constexpr std::uint32_t runsPerRound = 4096;
  constexpr std::uint32_t capturesPerTick = 256;
  constexpr std::uint32_t ticks = (1U << 31) / runsPerRound;
  const std::atomic_ref pace(state.pace);
  const std::uint32_t before = pace.load(std::memory_order_relaxed);
  const std::uint32_t now = captures / capturesPerTick % ticks;
  if (before == SleepState::asleep)
    return false;
  if (before % runsPerRound != runsPerRound - 1) [[likely]] {
    pace.store((before != 0 ? before : now * runsPerRound) + 1, std::memory_order_relaxed);
    return false;
  }
  pace.store(0, std::memory_order_relaxed);
  return (now - (before / runsPerRound)) % ticks < runsPerRound / 4 / capturesPerTick;
}

/// Marks in the calling thread's trail the counts that have stopped since it last did so.
void noteLostCounts();

struct SleepingFrame {
  FrameSlot slot;
  std::uintptr_t wordAddress = 0;
  SleepState *state = nullptr;

  void wake() const { std::atomic_ref(state->pace).store(0, std::memory_order_relaxed); }
};

/// The frame of the function that goes on at `address` and has that part of the stack, if it was
/// asleep when it was called. Nothing here allocates.
std::optional<SleepingFrame> findSleepingFrame(std::uintptr_t address, std::uintptr_t stackBottom,
                                               std::uintptr_t stackTop);

} // namespace mpilint::recorder
