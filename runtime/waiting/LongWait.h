// What is done for a thread that has stalled: the search for deadlocks, and the timeout.
#pragma once

#include "runtime/waiting/DeadlockSearch.h"

namespace mpilint::waiting {

/// A thread in a `WaitLoop` advances its own, and can call MPI. For one in a `LibraryWait` the
/// watchdog does, which cannot.
class LongWait {
public:
  /// The thread's need is in the record already.
  LongWait(ThreadRecord &thread, Reach reach, Clock::time_point since);
  ~LongWait();
  LongWait(const LongWait &) = delete;
  LongWait &operator=(const LongWait &) = delete;

  void advance(Clock::time_point now);

  /// How long it can do without `advance`.
  Clock::duration slack(Clock::time_point now) const;

private:
  bool isWorthSearching(Clock::time_point now) const;
  void beginSearch(Clock::time_point now);
  void advanceSearch(Clock::time_point now);
  bool isOverdue(Clock::time_point now) const;
  bool mayBeListener() const;

  ThreadRecord &thread_;
  const Reach reach_;
  const Need need_;
  const std::uint64_t calls_;
  Clock::time_point since_, last_, nextUpdate_, nextSearch_;
  std::optional<DeadlockSearch> search_;
  bool timedOut_ = false;
  bool reportedLate_ = false;
};

} // namespace mpilint::waiting
