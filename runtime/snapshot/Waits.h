// Who waits for whom, and who can never go on.
#pragma once

#include "runtime/snapshot/Messages.h"
#include "runtime/snapshot/RankSet.h"
#include "runtime/snapshot/Snapshot.h"

#include <functional>
#include <list>

namespace mpilint::snapshot {

/// One thing that a thread waits for. Equal sets of ranks are one object.
struct Obstacle {
  const RequestRecord *request = nullptr; ///< Null for the thread's own collective.
  const RankSet *ranks = nullptr;         ///< Those that have not done their part.
  bool anyRank = false;                   ///< One of them would be enough.
  const RankSet *unavoidable = nullptr;   ///< Those that no MPI library could do without, or null.
  bool mayClearItself = false;            ///< A message that could do it may be on its way.
  const RankSet *helpers = nullptr;       ///< If set, at least one of these must act too.
};

struct Waiter {
  const RankSnapshot *rank = nullptr;
  const ThreadSnapshot *thread = nullptr;
  std::vector<Obstacle> obstacles;
  bool anyObstacle = false; ///< Clearing one of them would be enough.
  bool hasWayOut = false;   ///< As for a Waitany, one of whose messages is on its way.
  /// It is in a blocking collective of the MPI library's, as after our wait was released.
  bool isInLibrary = false;

  bool isAdded() const { return thread->current.phase == Phase::Added; }
};

struct Assumptions {
  bool addedWaitsHold = true; ///< Otherwise collectives wait only as long as they must.
  /// Take it that a thread which sleeps until another wakes it is not woken from outside.
  bool idleThreadsStay = false;
  /// Take it that no thread outside MPI will call it, that a thread that polls does only that, and
  /// that no message is on its way.
  bool suspicious = false;
  /// One snapshot can be torn, so a proof takes only threads that this vouches for.
  std::function<bool(const Waiter &)> isSettled = nullptr;
};

struct HeldLock {
  int rank = 0;
  const RequestRecord *lock = nullptr;
};

class Waits {
public:
  explicit Waits(const Snapshot &snapshot);

  /// By ascending rank.
  const std::vector<Waiter> &waiters() const { return waiters_; }
  const Messages &messages() const { return messages_; }
  const Waiter *find(const ThreadSnapshot &thread) const;

  /// The locks that keep a rank from getting the one that it asks for, or has asked for.
  std::vector<HeldLock> conflictsWith(const RequestRecord &lock) const;

  /// Those that stay blocked whatever the other ranks do, by ascending rank.
  std::vector<const Waiter *> stuck(const Assumptions &assumptions) const;

private:
  void addWaiter(const RankSnapshot &rank, const ThreadSnapshot &thread);
  std::optional<Obstacle> obstacleOf(const RankSnapshot &rank, const RequestRecord &request);
  std::optional<Obstacle> receiveObstacle(const RankSnapshot &rank, const RequestRecord &request);
  std::optional<Obstacle> sendObstacle(const RankSnapshot &rank, const RequestRecord &request);
  std::optional<Obstacle> lockObstacle(const RequestRecord &lock);
  std::optional<Obstacle> collectiveObstacle(const RankSnapshot &rank, CommunicatorId id,
                                             std::uint64_t number);
  const RankSet *unavoidable(int rank, const CollectiveCall &call, const RankSet &absent);
  bool mayBeUnderWay(int sender, int receiver, const RequestRecord &request) const;
  /// 0 unless the number is known.
  int countUnderWay(int sender, int receiver, const RequestRecord &request) const;
  bool areAllTaken(const RankSnapshot &rank, const RequestRecord &receive) const;
  /// Whether at least `count` active receives could take that send.
  bool hasReceives(const RankSnapshot &receiver, int sender, const RequestRecord &send, int count);

  const RankSet *only(int rank);
  const RankSet *membersOf(CommunicatorId id);
  const RankSet *absentFrom(CommunicatorId id, std::uint64_t number);

  const Snapshot &snapshot_;
  std::vector<Waiter> waiters_;
  std::unordered_map<const ThreadSnapshot *, std::size_t> indexOfThread_;
  Messages messages_;
  RankSet uncounted_;
  /// By window, whether they are exclusive, and target, which is `anyPeer` for all.
  std::multimap<std::tuple<CommunicatorId, bool, int>, HeldLock> heldLocks_;
  std::list<RankSet> holders_;
  std::unordered_map<int, std::vector<const RequestRecord *>> receivesByPeer_; ///< By receiver.
  std::unordered_map<int, RankSet> singles_;
  std::unordered_map<CommunicatorId, RankSet> members_;
  std::map<std::pair<CommunicatorId, std::uint64_t>, RankSet> absent_;
};

} // namespace mpilint::snapshot
