#include "tools/diagnosis/Hangs.h"

#include "tools/diagnosis/PendingMessages.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unordered_set>

namespace mpilint::diagnosis {

namespace {

/// A waiter, and the obstacle that leads to the next one.
struct Link {
  const Waiter *waiter;
  const Obstacle *obstacle;
  int next;
};

/// Follows the waits to a cycle, and gives just that; or to a rank that has ended.
std::vector<Link> followWaits(const Snapshot &snapshot, const std::vector<const Waiter *> &stuck) {
  std::unordered_map<int, const Waiter *> waiterOfRank;
  for (const Waiter *waiter : stuck)
    waiterOfRank.emplace(waiter->rank->rank, waiter);
  const auto linkFrom = [&](const Waiter *waiter) -> std::optional<Link> {
    std::optional<Link> toItself;
    for (const Obstacle &obstacle : waiter->obstacles)
      for (const RankSet::Range range : obstacle.ranks->ranges())
        for (int rank = range.first; rank <= range.last; ++rank) {
          const RankSnapshot *known = snapshot.rank(rank);
          if (known == waiter->rank)
            toItself = {waiter, &obstacle, rank};
          else if (waiterOfRank.contains(rank) || (known && known->state != RankState::Running))
            return Link{waiter, &obstacle, rank};
        }
    return toItself;
  };

  std::vector<Link> chain;
  std::unordered_map<int, std::size_t> placeInChain;
  for (int rank = stuck.front()->rank->rank; waiterOfRank.contains(rank);
       rank = chain.back().next) {
    if (const auto [entry, isNew] = placeInChain.try_emplace(rank, chain.size()); !isNew) {
      chain.erase(chain.begin(), chain.begin() + static_cast<std::ptrdiff_t>(entry->second));
      break;
    }
    const auto link = linkFrom(waiterOfRank[rank]);
    if (!link)
      break;
    chain.push_back(*link);
  }
  return chain;
}

/// The communicator of the collective that the link waits in or for, or 0.
CommunicatorId collectiveOf(const Link &link) {
  const RequestRecord *request = link.obstacle->request;
  if (request == nullptr)
    return link.waiter->thread->current.communicator;
  return request->direction == Direction::Collective ? request->communicator : 0;
}

bool goes(const Link &link, Direction direction) {
  const RequestRecord *request = link.obstacle->request;
  return request != nullptr && request->direction == direction && !request->isEpoch();
}

/// The receives and probes at which the chain waits.
std::vector<StuckReceive> receivesOf(SymbolizedSnapshot &places, const std::vector<Link> &chain) {
  constexpr std::size_t mostSearches = 8;
  std::vector<StuckReceive> receives;
  for (const Link &link : std::span(chain).first(std::min(chain.size(), mostSearches)))
    if (goes(link, Direction::Receive) || goes(link, Direction::Probe))
      receives.push_back(
          {link.waiter->rank, link.obstacle->request, &places.stackOf(*link.waiter->thread)});
  return receives;
}

bool explainEpochs(SnapshotAnalysis &analysis, const std::vector<Link> &chain, Problem &problem) {
  constexpr std::size_t mostShown = 4;
  std::size_t shown = 0;
  for (const Link &link : chain) {
    const RequestRecord *epoch = link.obstacle->request;
    if (epoch == nullptr || !epoch->isEpoch() || ++shown > mostShown)
      continue;
    const int rank = link.waiter->rank->rank;
    if (epoch->direction != Direction::Lock) {
      problem.remarks.push_back(
          {fmt::format("Rank {} waits for rank {} to call {} on that window.", rank, link.next,
                       epoch->tag == PostTag ? "MPI_Win_post" : "MPI_Win_complete")});
      continue;
    }
    const std::vector<HeldLock> conflicts = analysis.waits.conflictsWith(*epoch);
    const RequestRecord &held = *std::ranges::find(conflicts, link.next, &HeldLock::rank)->lock;
    const StackFrame place = analysis.places.placeAt(held.startedAt);
    problem.remarks.push_back({fmt::format(
        "Rank {} waits for a lock on rank {}'s part of the window, which rank {} holds:", rank,
        std::max(epoch->peer, held.peer), link.next)});
    problem.remarks.push_back(
        {fmt::format("it called {}{}", callInfo(held.call).name, atPlace(place)), 1, place});
    problem.hint =
        chain.size() > 1 && std::ranges::all_of(chain,
                                                [](const Link &each) {
                                                  return each.obstacle->request &&
                                                         each.obstacle->request->isEpoch();
                                                })
            ? "take the locks in the same order on all ranks"
            : "release the lock on every path, and before waiting for other ranks";
  }
  return shown != 0;
}

bool explainFullPool(const std::vector<const Waiter *> &stuck, Problem &problem) {
  RankSet ranks;
  for (std::size_t i = 1; i < stuck.size(); ++i)
    if (stuck[i]->rank == stuck[i - 1]->rank)
      ranks.add(stuck[i]->rank->rank);
  if (ranks.empty())
    return false;
  problem.remarks.push_back({fmt::format(
      "On {}, every worker thread that uses MPI is blocked in it, so queued tasks cannot run.",
      ranks.text())});
  problem.hint = "use nonblocking calls in tasks, or finish the tasks that they depend on first";
  return true;
}

void explainCycle(SnapshotAnalysis &analysis, const std::vector<Link> &chain, Problem &problem) {
  const Link &first = chain.front();
  // From different places, a skipped call gives the same waits as a wrong order does.
  const bool isOnePlace = std::ranges::all_of(chain, [&](const Link &link) {
    return &analysis.places.stackOf(*link.waiter->thread) ==
           &analysis.places.stackOf(*first.waiter->thread);
  });
  if (chain.size() == 2 && collectiveOf(first) != 0 && collectiveOf(chain[1]) != 0 &&
      first.waiter->thread->current.call != Call::Finalize &&
      chain[1].waiter->thread->current.call != Call::Finalize) {
    if (!isOnePlace) {
      problem.remarks.push_back({fmt::format(
          "Ranks {} and {} wait for each other in collectives on different communicators.",
          first.waiter->rank->rank, first.next)});
      return;
    }
    problem.remarks.push_back(
        {fmt::format("Ranks {} and {} use two communicators in opposite order:",
                     first.waiter->rank->rank, first.next),
         0,
         {},
         Remark::Kind::Pattern});
    for (const Link &link : chain)
      problem.remarks.push_back({fmt::format("rank {} begins with {}", link.waiter->rank->rank,
                                             analysis.places.nameOf(collectiveOf(link))),
                                 1,
                                 {},
                                 Remark::Kind::Pattern});
    problem.hint = "visit the communicators in the same order on all ranks";
    return;
  }
  constexpr std::size_t mostShown = 6;
  std::string cycle;
  for (const Link &link : std::span(chain).first(std::min(chain.size(), mostShown)))
    cycle += fmt::format("{} -> ", link.waiter->rank->rank);
  if (chain.size() > mostShown)
    cycle += fmt::format("({} more) -> ", chain.size() - mostShown);
  problem.remarks.push_back(
      {fmt::format("Ranks wait in a cycle: {}{}.", cycle, first.waiter->rank->rank)});

  // A wildcard may be waiting for a rank outside the cycle.
  const auto all = [&](Direction direction) {
    return isOnePlace && std::ranges::all_of(chain, [&](const Link &link) {
             return goes(link, direction) && !link.obstacle->anyRank;
           });
  };
  if (all(Direction::Send))
    problem.hint = "each sends before it receives: use MPI_Sendrecv, or post the receives first";
  else if (all(Direction::Receive))
    problem.hint = "each receives before it sends: use MPI_Sendrecv, or MPI_Irecv and a later wait";
}

void explainPattern(SnapshotAnalysis &analysis, const std::vector<const Waiter *> &stuck,
                    Problem &problem) {
  const std::vector<Link> chain = followWaits(analysis.snapshot, stuck);
  if (chain.empty())
    return;
  bool explained = explainFullPool(stuck, problem);
  for (const Link &link : chain) {
    const RankSnapshot &next = *analysis.snapshot.rank(link.next);
    const bool finalising = std::ranges::any_of(next.threads, [](const ThreadSnapshot &thread) {
      return thread.inCall() && thread.current.call == Call::Finalize;
    });
    if (next.state != RankState::Running || finalising) {
      problem.remarks.push_back({fmt::format(
          "Rank {} waits for rank {}, which has {}.", link.waiter->rank->rank, link.next,
          next.state == RankState::Running || next.state == RankState::Finalized
              ? "called MPI_Finalize"
              : "exited")});
      explained = true;
      break;
    }
  }
  explained |= explainEpochs(analysis, chain, problem);
  const std::vector<StuckReceive> receives = receivesOf(analysis.places, chain);
  if (explainNearMiss(analysis, receives, problem))
    return;
  if (!explained)
    explainCycle(analysis, chain, problem);
  tellTraffic(analysis, receives, problem);
}

RankSet ranksOf(const std::vector<const Waiter *> &waiters) {
  RankSet ranks;
  for (const Waiter *waiter : waiters)
    ranks.add(waiter->rank->rank);
  return ranks;
}

bool overlaps(const ThreadGroup &group, const RankSet &ranks) {
  return std::ranges::any_of(group.members,
                             [&](const auto &member) { return ranks.contains(member.rank->rank); });
}

} // namespace

Problem explainDeadlock(SnapshotAnalysis &analysis, IncidentKind kind,
                        const std::vector<const Waiter *> &stuck) {
  const RankSet ranks = ranksOf(stuck);
  const bool isInSend = std::ranges::any_of(stuck, [](const Waiter *waiter) {
    return waiter->isAdded() && waiter->obstacles[0].request != nullptr;
  });
  Problem problem{kind, Severity::Warning, {}};
  if (kind == IncidentKind::Deadlock)
    problem = {kind, Severity::Error, fmt::format("deadlock: {} can never go on", ranks.text())};
  else if (kind == IncidentKind::LikelyDeadlock)
    problem.message = fmt::format("this looks like a deadlock of {}", ranks.text());
  else
    problem.message = fmt::format(
        "the program relies on buffering: {} would deadlock if every {}", ranks.text(),
        isInSend ? "MPI_Send waited for its receiver" : "collective waited for all its members");
  RankSet awaited;
  analysis.addParties(problem, [&](const ThreadGroup &group) {
    const bool isStuck = !group.awaited.empty() && overlaps(group, ranks);
    if (isStuck)
      awaited.add(group.awaited);
    return isStuck;
  });
  analysis.addParties(problem, [&](const ThreadGroup &group) {
    return group.members[0].rank->state != RankState::Running && overlaps(group, awaited);
  });
  explainPattern(analysis, stuck, problem);
  if (kind == IncidentKind::LikelyDeadlock) {
    problem.remarks.push_back(
        {std::ranges::any_of(stuck, &Waiter::isInLibrary)
             ? "The job does not go on without mpi-lint's wait either: the MPI library waits too."
             : "All other threads of those ranks sleep until one of the stuck ones wakes them."});
    problem.remarks.push_back({"That is no proof, so the job keeps waiting."});
  } else if (kind == IncidentKind::ReliesOnBuffering) {
    problem.remarks.push_back({"mpi-lint's wait is released, so that the job can go on."});
    if (!isInSend)
      problem.hint = "any collective may wait for all members: make them in one order, and do not "
                     "let a message depend on one returning early";
  }
  return problem;
}

Problem explainLateness(SnapshotAnalysis &analysis, const RaisedIncident &raised) {
  Problem problem{IncidentKind::LateRank, raised.fatal ? Severity::Error : Severity::Warning,
                  raised.incident.text};
  const ThreadSnapshot *thread = analysis.snapshot.threadOf(raised);
  RankSet awaited;
  analysis.addParties(problem, [&](const ThreadGroup &group) {
    const bool isIt = group.holds(thread);
    if (isIt)
      awaited = group.awaited;
    return isIt;
  });
  if (!problem.parties.empty()) {
    const RankSet &ranks = problem.parties[0].ranks;
    problem.message =
        fmt::format("{} {} waited {} in {}{}", ranks.text(), ranks.size() == 1 ? "has" : "have",
                    durationText(thread->stillMs), callInfo(thread->current.call).name,
                    awaited.empty() ? "" : " for " + awaited.text());
  }
  analysis.addParties(problem, [&](const ThreadGroup &group) {
    return overlaps(group, awaited) && (group.awaited.empty() || group.party.ranks == awaited);
  });
  analysis.addParties(problem, [](const ThreadGroup &) { return true; });

  if (const auto suspects = analysis.waits.stuck({.suspicious = true}); !suspects.empty()) {
    problem.remarks.push_back(
        {fmt::format("This looks like a deadlock of {}. It is not proven, because another thread, "
                     "a loop that polls or a message on its way could still end it.",
                     ranksOf(suspects).text())});
    explainPattern(analysis, suspects, problem);
  } else if (thread != nullptr && thread->collective() != nullptr && awaited.empty()) {
    problem.remarks.push_back({"All members have come: the time is spent inside the MPI library."});
  }
  if (!raised.fatal)
    problem.remarks.push_back({"The job keeps waiting. 'mpi-lint status' shows where it is now."});
  return problem;
}

} // namespace mpilint::diagnosis
