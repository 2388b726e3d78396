#include "runtime/snapshot/Waits.h"

namespace mpilint::snapshot {

namespace {

bool accepts(const RequestRecord &receive, int sender, const RequestRecord &send) {
  return receive.direction == Direction::Receive && receive.state == RequestState::Active &&
         receive.communicator == send.communicator &&
         (receive.peer == anyPeer || receive.peer == sender) &&
         (receive.tag == anyTag || receive.tag == send.tag);
}

/// Whether it belongs to the blocking call that the rank's only caller of MPI is in. MPI matches
/// in order, so all of the rank's other requests come before it.
bool isLast(const RankSnapshot &rank, const RequestRecord &request) {
  return !rank.threadMultiple && callInfo(request.call).mode == Mode::Blocking;
}

/// Nothing shows whether the library is done with one half of an MPI_Sendrecv. The receive is
/// waiting for certain if there is no message for it; the send may have been buffered in any case.
void keepLikelierHalf(std::vector<Obstacle> &halves) {
  if (halves[0].request->direction == Direction::Send)
    std::swap(halves[0], halves[1]);
  halves[1].mayClearItself = true;
  halves.erase(halves.begin() + (halves[0].mayClearItself ? 0 : 1));
}

} // namespace

Waits::Waits(const Snapshot &snapshot) : snapshot_(snapshot), messages_(snapshot) {
  for (const RankSnapshot &rank : snapshot.ranks) {
    if (rank.uncounted)
      uncounted_.add(rank.rank);
    for (const RequestRecord &lock : rank.requests)
      if (lock.direction == Direction::Lock && lock.state == RequestState::Complete &&
          lock.tag != UncheckedLockTag)
        heldLocks_.insert(
            {{lock.communicator, lock.tag == ExclusiveLockTag, lock.peer}, {rank.rank, &lock}});
  }
  for (const RankSnapshot &rank : snapshot.ranks)
    for (const ThreadSnapshot &thread : rank.threads)
      if (rank.state == RankState::Running && (thread.inCall() || thread.need == Need::Polling))
        addWaiter(rank, thread);
}

const Waiter *Waits::find(const ThreadSnapshot &thread) const {
  const auto found = indexOfThread_.find(&thread);
  return found == indexOfThread_.end() ? nullptr : &waiters_[found->second];
}

bool Waits::mayBeUnderWay(int sender, int receiver, const RequestRecord &request) const {
  return std::ranges::any_of(messages_.to(receiver, sender), [&](const Unreceived &message) {
    return message.mayHave(request.communicator, request.tag);
  });
}

int Waits::countUnderWay(int sender, int receiver, const RequestRecord &request) const {
  int count = 0;
  for (const Unreceived &message : messages_.to(receiver, sender)) {
    if (message.mayHave(request.communicator, request.tag)) {
      if (message.count <= 0 || count != 0)
        return 0;
      count = message.count;
    }
  }
  return count;
}

/// A thread inside the library cannot note that its earlier receives have taken their messages.
bool Waits::areAllTaken(const RankSnapshot &rank, const RequestRecord &receive) const {
  const auto takesOne = [&](const RequestRecord &earlier) {
    return &earlier != &receive && earlier.peer == receive.peer && earlier.tag == receive.tag &&
           earlier.cancelled == 0 && accepts(earlier, receive.peer, receive);
  };
  if (!isLast(rank, receive) || receive.peer == anyPeer || receive.tag == anyTag)
    return false;
  const int count = countUnderWay(receive.peer, rank.rank, receive);
  return count > 0 && std::ranges::count_if(rank.requests, takesOne) >= count;
}

void Waits::addWaiter(const RankSnapshot &rank, const ThreadSnapshot &thread) {
  Waiter waiter{&rank, &thread, {}};
  if (thread.inCall() && thread.current.communicator != 0) {
    const CallInfo &info = callInfo(thread.current.call);
    if (info.mode != Mode::Nonblocking && info.family != Family::Free)
      if (auto obstacle =
              collectiveObstacle(rank, thread.current.communicator, thread.current.number))
        waiter.obstacles.push_back(*obstacle);
    // From the history, since `current` may have been copied between two of its stores.
    const CollectiveCall *call = thread.collective();
    waiter.isInLibrary = thread.need == Need::Nothing && !waiter.isAdded() && call != nullptr &&
                         call->call == thread.current.call && info.mode == Mode::Blocking;
  } else if (thread.need != Need::Nothing) {
    waiter.anyObstacle = thread.need != Need::AllRequests;
    waiter.hasWayOut = thread.need == Need::Unknown;
    for (const RequestRecord &request : rank.requests) {
      if (request.waiter != thread.index + 1)
        continue;
      if (const auto obstacle = obstacleOf(rank, request))
        waiter.obstacles.push_back(*obstacle);
      else
        waiter.hasWayOut |= waiter.anyObstacle;
    }
    if (callInfo(thread.current.call).family == Family::Sendrecv && waiter.obstacles.size() == 2)
      keepLikelierHalf(waiter.obstacles);
  }
  if (!waiter.obstacles.empty()) {
    indexOfThread_[&thread] = waiters_.size();
    waiters_.push_back(std::move(waiter));
  }
}

std::optional<Obstacle> Waits::obstacleOf(const RankSnapshot &rank, const RequestRecord &request) {
  if (request.direction == Direction::Lock)
    return lockObstacle(request);
  if (request.state != RequestState::Active || request.cancelled != 0)
    return std::nullopt;
  std::optional<Obstacle> obstacle;
  if (request.direction == Direction::Receive || request.direction == Direction::Probe) {
    obstacle = receiveObstacle(rank, request);
  } else if (request.direction == Direction::Send) {
    obstacle = sendObstacle(rank, request);
  } else if (request.direction == Direction::Collective) {
    obstacle = collectiveObstacle(rank, request.communicator, request.count);
    // It has not completed, so it needs some member; but that may be one that has started it.
    if (obstacle)
      obstacle->helpers = membersOf(request.communicator);
  }
  if (obstacle)
    obstacle->request = &request;
  return obstacle;
}

std::optional<Obstacle> Waits::receiveObstacle(const RankSnapshot &rank,
                                               const RequestRecord &request) {
  const bool anyRank = request.peer == anyPeer;
  const RankSet *senders = anyRank ? membersOf(request.communicator) : only(request.peer);
  if (senders->empty())
    return std::nullopt;
  return Obstacle{
      .ranks = senders,
      .anyRank = anyRank,
      .unavoidable = anyRank ? nullptr : senders,
      .mayClearItself =
          rank.uncounted || (anyRank ? !uncounted_.empty() : uncounted_.contains(request.peer)) ||
          (mayBeUnderWay(request.peer, rank.rank, request) && !areAllTaken(rank, request)),
      .helpers = anyRank ? senders : nullptr};
}

bool Waits::hasReceives(const RankSnapshot &receiver, int sender, const RequestRecord &send,
                        int count) {
  // Where all ranks send to all, looking at every request for each send would take cubic time.
  const auto [entry, isNew] = receivesByPeer_.try_emplace(receiver.rank);
  std::vector<const RequestRecord *> &receives = entry->second;
  if (isNew) {
    for (const RequestRecord &request : receiver.requests)
      if (request.direction == Direction::Receive)
        receives.push_back(&request);
    std::ranges::sort(receives, {}, &RequestRecord::peer);
  }
  for (const int peer : {sender, anyPeer})
    for (const auto *receive : std::ranges::equal_range(receives, peer, {}, &RequestRecord::peer))
      if (accepts(*receive, sender, send) && --count == 0)
        return true;
  return false;
}

std::optional<Obstacle> Waits::sendObstacle(const RankSnapshot &rank,
                                            const RequestRecord &request) {
  if (request.peer == anyPeer)
    return std::nullopt;
  const RankSnapshot *receiver = snapshot_.rank(request.peer);
  const int receivesNeeded =
      isLast(rank, request) ? std::max(countUnderWay(rank.rank, request.peer, request), 1) : 1;
  // Once it has been received, only the acknowledgement is missing.
  return Obstacle{.ranks = only(request.peer),
                  .unavoidable = only(request.peer),
                  .mayClearItself = receiver == nullptr || rank.uncounted || receiver->uncounted ||
                                    !mayBeUnderWay(rank.rank, request.peer, request) ||
                                    hasReceives(*receiver, rank.rank, request, receivesNeeded)};
}

std::vector<HeldLock> Waits::conflictsWith(const RequestRecord &lock) const {
  std::vector<HeldLock> conflicts;
  const auto take = [&](bool exclusive, int first, int last) {
    const auto end = heldLocks_.upper_bound({lock.communicator, exclusive, last});
    for (auto held = heldLocks_.lower_bound({lock.communicator, exclusive, first}); held != end;
         ++held)
      if (held->second.lock != &lock)
        conflicts.push_back(held->second);
  };
  if (lock.tag != UncheckedLockTag)
    take(true, lock.peer, lock.peer == anyPeer ? INT32_MAX : lock.peer);
  if (lock.tag == ExclusiveLockTag && lock.peer != anyPeer) {
    take(false, lock.peer, lock.peer);
    take(false, anyPeer, anyPeer);
  }
  return conflicts;
}

std::optional<Obstacle> Waits::lockObstacle(const RequestRecord &lock) {
  std::vector<int> ranks;
  for (const HeldLock &held : conflictsWith(lock))
    ranks.push_back(held.rank);
  if (ranks.empty())
    return std::nullopt;
  const RankSet *holders = &holders_.emplace_back(std::move(ranks));
  // A library may put off taking a lock until a flush, and then nothing shows who really has it.
  return Obstacle{.request = &lock,
                  .ranks = holders,
                  .unavoidable = holders,
                  .mayClearItself = lock.state != RequestState::Active};
}

std::optional<Obstacle> Waits::collectiveObstacle(const RankSnapshot &rank, CommunicatorId id,
                                                  std::uint64_t number) {
  const RankSet *absent = absentFrom(id, number);
  if (absent->empty())
    return std::nullopt;
  const auto found = rank.find(id, number);
  return Obstacle{.ranks = absent,
                  .unavoidable =
                      found ? unavoidable(rank.rank, found.entry->call, *absent) : nullptr};
}

/// Errs towards too few: then the wait is released, and the library shows what it needs.
const RankSet *Waits::unavoidable(int rank, const CollectiveCall &call, const RankSet &absent) {
  const CallInfo &info = callInfo(call.call);
  const CommunicatorSnapshot &comm = *snapshot_.communicator(call.communicator);
  const std::vector<int> &members = *comm.members;
  if (!comm.remoteMembers->empty())
    return nullptr;
  if (info.movesData() && (info.has(Role::SendCounts) || info.has(Role::RecvCounts) ||
                           (call.values[CollectiveCall::SendBytes] <= 0 &&
                            call.values[CollectiveCall::RecvBytes] <= 0)))
    return nullptr;
  const int root = static_cast<std::size_t>(call.root) < members.size() ? members[call.root] : -1;
  switch (info.family) {
  case Family::Bcast:
  case Family::Scatter:
    return absent.contains(root) ? only(root) : nullptr;
  case Family::Gather:
  case Family::Reduce:
    return rank == root ? &absent : nullptr;
  case Family::Scan:
  case Family::Exscan:
    return absent.contains(members[0]) ? only(members[0]) : nullptr;
  case Family::Barrier:
  case Family::Allgather:
  case Family::Alltoall:
  case Family::Allreduce:
  case Family::ReduceScatter:
  case Family::Duplicate:
  case Family::Split:
  case Family::Topology:
  case Family::Open:
  case Family::Finalize:
    return &absent;
  case Family::Close:
    return info.has(Role::FreedComm) ? nullptr : &absent;
  case Family::Configure:
    return info.has(Role::FenceAssert) && call.values[0] == 0 ? &absent : nullptr;
  default:
    return nullptr;
  }
}

const RankSet *Waits::only(int rank) {
  RankSet &set = singles_[rank];
  set.add(rank);
  return &set;
}

const RankSet *Waits::membersOf(CommunicatorId id) {
  const auto [entry, isNew] = members_.try_emplace(id);
  if (const CommunicatorSnapshot *comm = isNew ? snapshot_.communicator(id) : nullptr)
    entry->second = RankSet(comm->allMembers());
  return &entry->second;
}

const RankSet *Waits::absentFrom(CommunicatorId id, std::uint64_t number) {
  const auto [entry, isNew] = absent_.try_emplace({id, number});
  if (isNew)
    for (const RankSet::Range range : membersOf(id)->ranges())
      for (int member = range.first; member <= range.last; ++member)
        if (const RankSnapshot *rank = snapshot_.rank(member);
            rank == nullptr || rank->started(id).value_or(number) < number)
          entry->second.add(member);
  return &entry->second;
}

} // namespace mpilint::snapshot
