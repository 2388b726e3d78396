// A thread in every rank that acts for threads which cannot: those that are blocked inside the MPI
// library, and one that has crashed. Only that of a node's first rank wakes by itself, to see which
// threads are moving; it wakes the others when one of theirs is not.
#pragma once

#include "runtime/waiting/LongWait.h"

namespace mpilint::waiting {

class Watchdog : public Part<Watchdog> {
public:
  Watchdog();
  void stop();

  bool isCurrentThread() const;

  /// Has it run `task`. False if it is not running, or is the caller. Async-signal-safe.
  bool run(void (*task)());

private:
  /// A thread of any rank of the node.
  struct Sighting {
    std::uint64_t calls = 0;
    std::uint32_t polls = 0;
    Clock::time_point since;
    Clock::time_point nextWakeUp;
  };

  /// A thread of this rank that has stalled in a `LibraryWait`.
  struct Stall {
    Stall(ThreadRecord &thread, Clock::time_point since)
        : wait(thread, Reach::Folder, since), calls(thread.calls) {}

    LongWait wait;
    std::uint64_t calls;
    std::chrono::nanoseconds processorTime{};
  };

  void loop();
  bool lookAtNode(Clock::time_point now);
  void beginStalls();
  Clock::duration advanceStalls();

  pthread_t thread_{};
  std::atomic<bool> running_ = true;
  std::atomic<void (*)()> task_ = nullptr;
  std::map<const ThreadRecord *, Sighting> sightings_;
  std::map<ThreadRecord *, Stall> stalls_;
};

} // namespace mpilint::waiting
