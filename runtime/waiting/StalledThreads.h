// Tells whether all threads of the program are stalled in MPI, so that none is left to end a wait.
#pragma once

#include "runtime/recorder/Threads.h"

#include <set>

namespace mpilint::waiting {

/// The system's IDs of this process's threads. Empty if they changed during the listing.
std::set<int> listThreads();

/// It sets `alone` for all stalled threads at once, and clears it before any of them goes on.
/// docs/deadlock-proofs.md says why a proof may rest on that.
class StalledThreads : public Part<StalledThreads> {
public:
  /// Make it last in MPI_Init: the threads that have appeared since the call began are MPI's or
  /// ours.
  void noteLibraryThreads(const std::set<int> &beforeInit);

  /// Call it once the thread's requests are described, so that no reader sees a need without them.
  void enter(ThreadRecord &thread, Need need);
  /// Call it before the thread counts a message or returns.
  void leave(ThreadRecord &thread);

  /// It also keeps `othersIdle` up to date, on which only a warning may rest.
  void updateAlone();

private:
  bool areOthersIdle(const std::set<int> &threads);

  std::mutex mutex_;
  std::set<int> startedInInit_;
  bool onlyLibraryStartedInInit_ = false;
  std::int64_t idleThreadsTime_ = 0; ///< The processor time that they had used at the last look.
  Clock::time_point lookedAt_;
  std::map<int, ThreadRecord *> stalled_; ///< By the system's ID.
};

} // namespace mpilint::waiting
