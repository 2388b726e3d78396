// The search for a proof of deadlock, made by a rank that is waiting anyway.
#pragma once

#include "runtime/diagnose/SnapshotBuilder.h"
#include "runtime/record/Channel.h"

namespace mpilint::record {

/// The nodes' records are not copied at one instant, and MPI may hold messages that only progress
/// brings out. So a proof needs the same threads to be stuck in the same calls in several snapshots
/// running, each having driven progress in between unless it is in a collective of the library's.
class Inspection {
public:
  /// Never waits, unless it has a proof: then it ends the job, or releases our own waits. False
  /// once there is nothing more to do.
  bool advance(Clock::time_point now);

private:
  struct Sighting {
    std::uint64_t calls = 0;
    std::uint32_t polls = 0;
  };

  bool judge(const Snapshot &snapshot);

  std::optional<SnapshotBuilder> builder_;
  std::optional<Gathering> gathering_;
  Clock::time_point nextRound_{};
  std::map<std::pair<int, int>, Sighting> suspects_; ///< By rank and thread.
  std::optional<Incident> mismatch_;
  int rounds_ = 0;
  int confirmations_ = 0;
};

/// For the watchdog, when no rank is in a wait of ours and could search. Ends the job if threads of
/// this node that have been in the library's collectives for that long need each other.
void failIfLibraryIsDeadlocked(std::chrono::milliseconds age);

/// Whether the calling thread, which polls, looks deadlocked. It waits for the other nodes.
bool isPollingInVain();

} // namespace mpilint::record
