// Who waits for whom, and who can never go on.
#pragma once

#include "runtime/diagnose/RankSet.h"
#include "runtime/diagnose/Snapshot.h"

#include <deque>
#include <functional>

namespace mpilint {

/// One thing that a thread waits for. Equal sets of ranks are one object.
struct Obstacle {
  const record::RequestRecord *request = nullptr; ///< Null for the thread's own collective.
  const RankSet *ranks = nullptr;                 ///< Those that have not done their part.
  bool anyRank = false;                           ///< One of them would be enough.
  const RankSet *unavoidable = nullptr; ///< Those that no MPI library could do without, or null.
  const RankSet *helpers = nullptr;     ///< If set, at least one of these must act too.
};

struct Waiter {
  const RankSnapshot *rank = nullptr;
  const ThreadSnapshot *thread = nullptr;
  std::vector<Obstacle> obstacles;
  bool anyObstacle = false; ///< Clearing one of them would be enough.
  bool hasWayOut = false;   ///< As for a Waitany, one of whose messages is on its way.

  bool isAdded() const { return thread->current.phase == record::Phase::Added; }
};

struct Assumptions {
  bool addedWaitsHold = true; ///< Otherwise collectives wait only as long as they must.
  /// Take it that no thread outside MPI will call it, and that a thread that polls does only that.
  bool suspicious = false;
  /// One snapshot can be torn, so a proof takes only threads that this vouches for.
  std::function<bool(const Waiter &)> isSettled = nullptr;
};

class Waits {
public:
  explicit Waits(const Snapshot &snapshot);

  /// By ascending rank.
  const std::vector<Waiter> &waiters() const { return waiters_; }
  const Waiter *find(const ThreadSnapshot &thread) const;

  /// Those that stay blocked whatever the other ranks do, by ascending rank.
  std::vector<const Waiter *> stuck(const Assumptions &assumptions) const;

private:
  void addWaiter(const RankSnapshot &rank, const ThreadSnapshot &thread);
  std::optional<Obstacle> obstacleOf(const RankSnapshot &rank,
                                     const record::RequestRecord &request);
  std::optional<Obstacle> receiveObstacle(const RankSnapshot &rank,
                                          const record::RequestRecord &request);
  std::optional<Obstacle> sendObstacle(const RankSnapshot &rank,
                                       const record::RequestRecord &request);
  std::optional<Obstacle> collectiveObstacle(const RankSnapshot &rank, CommunicatorId id,
                                             std::uint64_t number);
  const RankSet *unavoidable(int rank, const CollectiveCall &call, const RankSet &absent);
  void indexMessages();

  const RankSet *only(int rank);
  const RankSet *membersOf(CommunicatorId id);
  const RankSet *absentFrom(CommunicatorId id, std::uint64_t number);

  const Snapshot &snapshot_;
  std::vector<Waiter> waiters_;
  std::unordered_map<const ThreadSnapshot *, std::size_t> indexOfThread_;
  /// For each receiver, the senders with messages that it has not received, and their buckets.
  std::unordered_map<int, std::vector<std::pair<int, std::size_t>>> unreceived_;
  RankSet uncounted_;
  std::unordered_map<int, RankSet> singles_;
  std::unordered_map<CommunicatorId, RankSet> members_;
  std::map<std::pair<CommunicatorId, std::uint64_t>, RankSet> absent_;
};

} // namespace mpilint
