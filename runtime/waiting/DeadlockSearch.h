// The search for a proof of deadlock, made for a thread that is waiting anyway.
#pragma once

#include "runtime/recorder/Threads.h"
#include "runtime/reporting/Gathering.h"
#include "runtime/snapshot/SnapshotBuilder.h"

namespace mpilint::waiting {

/// How far a thread's `polls` must grow to show that it has driven MPI's progress.
inline constexpr std::uint32_t pollsForProof = 10;

/// Snapshots of the whole job, one after the other.
class SnapshotRound {
public:
  SnapshotRound(Detail detail, Reach reach, bool mayUseFolder);

  /// Never waits. Gives the snapshot once, when all nodes that will answer have.
  std::optional<Snapshot> advance();

private:
  void add(ByteView image);

  const Detail detail_;
  SnapshotBuilder builder_;
  Gathering gathering_;
};

/// The nodes' records are not copied at one instant, and MPI may hold messages that only progress
/// brings out. So a proof needs the same threads to be stuck in the same calls in several snapshots
/// running, each having driven progress in between unless it is in a collective of the library's.
class DeadlockSearch {
public:
  DeadlockSearch(const ThreadRecord &thread, Reach reach, bool mayUseFolder)
      : thread_(thread), reach_(reach), mayUseFolder_(mayUseFolder) {}

  /// Never waits, unless it has a finding: then it ends the job, releases our own waits or warns.
  /// False once there is nothing more to do.
  bool advance(Clock::time_point now);

  /// Whether, by the last round, the thread's added wait may be what holds the job up: some node
  /// was silent, or the wait is in a cycle that no proof covers, as through a rank that polls.
  bool suspectsAddedWait() const { return suspectsAddedWait_; }

private:
  struct Sighting {
    std::uint64_t calls = 0;
    std::uint32_t polls = 0;
  };

  struct Verdict {
    bool searchesOn = false;
    std::optional<Incident> fault{};
    std::vector<CommunicatorId> toRelease{};
    std::optional<Incident> likely{}; ///< A deadlock that is evident, and not proven.
  };

  Verdict judge(const Snapshot &snapshot);
  void checkNeighboursLive() const;

  const ThreadRecord &thread_;
  const Reach reach_;
  const bool mayUseFolder_;
  std::optional<SnapshotRound> round_;
  Clock::time_point nextRound_{};
  std::map<std::pair<int, int>, Sighting> suspects_; ///< By rank and thread.
  std::optional<Incident> mismatch_;
  int rounds_ = 0;
  int confirmations_ = 0;
  bool suspectsAddedWait_ = false;
};

/// Whether the calling thread, which polls, looks deadlocked. It waits for the other nodes.
bool isPollingInVain();

} // namespace mpilint::waiting
