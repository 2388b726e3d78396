// Picks the two groups of ranks whose comparison tells most.
#include "tools/diagnosis/Blame.h"

#include <algorithm>
#include <ranges>

namespace mpilint::diagnosis {
namespace {

using Branch = SiteTable::Branch;
using Evidence = Blame::Evidence;
using GroupPair = std::array<const PathGroup *, 2>;

bool isOwnCode(SymbolizedSnapshot &places, const Suspect &suspect) {
  return !places.placeIn(*suspect.table, *suspect.routine, suspect.branch->line).inLibrary;
}

/// Whether `outcome` is one value within each group, and not the same in these two.
template <class Outcome> bool divides(const Suspect &suspect, GroupPair groups, Outcome outcome) {
  std::array<std::set<std::uint32_t>, 2> seen;
  for (const unsigned side : {0U, 1U})
    for (const PathGroup::Sample &sample : groups[side]->samples)
      if (sample.trail != nullptr) {
        const BranchCount *count = findCount(sample.trail, suspect.id());
        seen[side].insert(count != nullptr ? outcome(*count) : UINT32_MAX);
      }
  return seen[0].size() == 1 && seen[1].size() == 1 && seen[0] != seen[1];
}

class Accuser {
public:
  Accuser(SnapshotAnalysis &analysis, const Meeting &meeting)
      : analysis_(analysis), places_(analysis.places), meeting_(meeting) {}

  std::optional<Accusation> run(bool haveSwapped) {
    const std::vector<GroupPair> pairs = choosePairs();
    for (const GroupPair &groups : pairs)
      if (areTwins(groups))
        noteRightful(groups);
    std::optional<Accusation> best;
    const auto weakness = [](const Blame &blame) {
      return std::pair(blame.evidence, blame.suspects.size());
    };
    for (const GroupPair &groups : pairs)
      if (std::optional<Blame> blame = compare(groups, haveSwapped);
          blame && (!best || weakness(*blame) < weakness(best->blame)))
        best = {std::move(*blame), groups};
    return best;
  }

private:
  /// Among the first few, which are the odd ones out, and the largest.
  [[nodiscard]] std::vector<GroupPair> choosePairs() const {
    constexpr std::size_t mostOdd = 6;
    std::vector<const PathGroup *> chosen;
    for (const PathGroup &group : meeting_.groups)
      chosen.push_back(&group);
    if (chosen.size() > mostOdd + 1) {
      chosen[mostOdd] =
          *std::ranges::max_element(chosen.begin() + mostOdd, chosen.end(), {},
                                    [](const PathGroup *group) { return group->ranks.size(); });
      chosen.resize(mostOdd + 1);
    }
    std::vector<GroupPair> pairs;
    for (std::size_t i = 0; i < chosen.size(); ++i)
      for (std::size_t k = i + 1; k < chosen.size(); ++k)
        pairs.push_back({chosen[i], chosen[k]});
    return pairs;
  }

  [[nodiscard]] RankSnapshot::Found callOf(const PathGroup &group) const {
    return places_.snapshot.rank(group.ranks.front())->find(meeting_.communicator, meeting_.number);
  }

  /// As the root of a broadcast and the other ranks are: at one call, in the two arms of a branch.
  [[nodiscard]] bool areTwins(GroupPair groups) const {
    const RankSnapshot::Found a = callOf(*groups[0]);
    const RankSnapshot::Found b = callOf(*groups[1]);
    if (!a || !b || !areOppositeArms(groups[0]->side.steps, groups[1]->side.steps))
      return false;
    const CollectiveCall &x = a.entry->call;
    const CollectiveCall &y = b.entry->call;
    return (x.call == y.call && x.root != CollectiveCall::noRank && x.root == y.root) ||
           (x.shape == y.shape && meeting_.groups.size() > 2);
  }

  void noteRightful(GroupPair groups) {
    const std::size_t fork = sharedFrames(groups[0]->side.steps, groups[1]->side.steps);
    const PathFrame &step = groups[0]->side.steps[fork];
    const Conditions others = conditionsOn(groups[1]->side.steps[fork]);
    for (const auto &[branch, ways] : conditionsOn(step))
      if (waysOf(others, branch) != 0 && (waysOf(others, branch) & ways) == 0)
        rightful_.insert(&step.routine->branches[branch]);
  }

  std::optional<Blame> compare(GroupPair groups, bool haveSwapped) {
    const PathPair pair({groups[0]->side, groups[1]->side}, previousPath(groups));
    const std::array waits{awaits(*groups[0], *groups[1]), awaits(*groups[1], *groups[0])};
    std::optional<Blame> blame = findBlame(pair, waits, haveSwapped, places_.siteTables());
    if (blame && blame->evidence != Evidence::Left &&
        groups[blame->side]->side.standing == Standing::Blocked &&
        !std::ranges::all_of(blame->suspects, [&](const Suspect &suspect) {
          return guardsExchange(suspect, *groups[blame->side], *groups[1 - blame->side]);
        }))
      return std::nullopt;
    if (blame)
      std::erase_if(blame->suspects, [&](const Suspect &suspect) {
        return rightful_.contains(suspect.branch) || !isOwnCode(places_, suspect);
      });
    if (blame && !blame->suspects.empty())
      return blame;
    const bool isOneCall = groups[0]->stack == groups[1]->stack || areTwins(groups);
    return groups[0]->arrived && groups[1]->arrived && isOneCall ? blameArgument(groups)
                                                                 : std::nullopt;
  }

  [[nodiscard]] bool awaits(const PathGroup &group, const PathGroup &other) const {
    return group.arrived ||
           std::ranges::any_of(group.samples, [&](const PathGroup::Sample &sample) {
             const Waiter *waiter = analysis_.waits.find(*sample.thread);
             return waiter != nullptr &&
                    std::ranges::any_of(waiter->obstacles, [&](const Obstacle &obstacle) {
                      return std::ranges::any_of(other.samples, [&](const PathGroup::Sample &each) {
                        return obstacle.ranks->contains(each.rank);
                      });
                    });
           });
  }

  std::vector<PathFrame> stepsOf(PathId path) {
    const auto raw = places_.snapshot.paths.find(path);
    return raw != places_.snapshot.paths.end() ? framesOf(raw->second, places_.siteTables())
                                               : std::vector<PathFrame>();
  }

  std::vector<PathFrame> previousPath(GroupPair groups) {
    const ThreadSnapshot *thread =
        groups[0]->arrived ? callOf(*groups[0]).thread : groups[0]->samples.front().thread;
    if (thread == nullptr)
      return {};
    const RankSnapshot &other = *places_.snapshot.rank(groups[1]->ranks.front());
    bool isEarlier = !groups[0]->arrived;
    for (const HistoryEntry &entry : *thread->history | std::views::reverse) {
      const CollectiveCall &call = entry.call;
      if (const auto same = other.find(call.communicator, call.number);
          isEarlier && same && same.entry->call.path == call.path)
        return stepsOf(call.path);
      isEarlier |= call.communicator == meeting_.communicator && call.number == meeting_.number;
    }
    return {};
  }

  /// The peers of the messages that a rank has sent or received under a guard of `steps`.
  std::set<std::pair<int, Direction>> messagesUnder(const Suspect &guard,
                                                    const std::vector<PathFrame> &steps, int rank) {
    const std::uint64_t ways = waysOf(conditionsOn(steps[guard.level]), guard.index());
    std::map<PathId, bool> isUnder;
    std::set<std::pair<int, Direction>> peers;
    const auto add = [&](PathId path, int peer, Direction direction) {
      const auto [entry, isNew] = isUnder.try_emplace(path);
      if (const std::vector<PathFrame> own = isNew ? stepsOf(path) : std::vector<PathFrame>();
          own.size() > guard.level && sharedFrames(own, steps) >= guard.level &&
          sameRoutine(own[guard.level], steps[guard.level]))
        entry->second = (waysOf(conditionsOn(own[guard.level]), guard.index()) & ways) != 0;
      if (entry->second && peer != rank && direction <= Direction::Receive)
        peers.emplace(peer, direction);
    };
    if (const RankSnapshot *known = places_.snapshot.rank(rank)) {
      for (const MessageUse &use : known->messageUses)
        add(use.site.path, use.key.peer, use.direction);
      for (const RequestRecord &request : known->requests)
        if (request.state == RequestState::Active)
          add(request.startedAt.path, request.peer, request.direction);
    }
    return peers;
  }

  /// A send and its receive rightly lie under different conditions. A rank is missed under one only
  /// if the code there is an exchange, in which both ends take part.
  bool guardsExchange(const Suspect &guard, const PathGroup &waiters, const PathGroup &absent) {
    constexpr std::size_t mostPeers = 8;
    const std::vector<PathFrame> &steps = waiters.side.steps;
    const auto peers = messagesUnder(guard, steps, waiters.ranks.front());
    return std::ranges::any_of(peers | std::views::take(mostPeers), [&](const auto &entry) {
      const auto [peer, direction] = entry;
      const Direction opposite =
          direction == Direction::Send ? Direction::Receive : Direction::Send;
      return messagesUnder(guard, steps, peer).contains({waiters.ranks.front(), opposite}) ||
             (absent.ranks.contains(peer) && peers.contains({peer, opposite}) &&
              !guard.has(Branch::RankDependent | Branch::LooksLocal));
    });
  }

  std::optional<Blame> blameArgument(GroupPair groups) {
    for (const Suspect &suspect : countedBranches(groups[0]->side.trail, places_.siteTables())) {
      const PathFrame home{suspect.table, suspect.routine};
      if (suspect.has(Branch::ChoosesArgument) && isOwnCode(places_, suspect) &&
          !rightful_.contains(suspect.branch) &&
          std::ranges::any_of(groups[0]->side.steps,
                              [&](const PathFrame &step) { return sameRoutine(step, home); }) &&
          compareCounts(suspect, groups[0]->side.trail, groups[1]->side.trail) == Counts::Opposed &&
          divides(suspect, groups, [](const BranchCount &count) { return count.last; }))
        return Blame{Evidence::Argument, 0, {suspect}};
    }
    return std::nullopt;
  }

  SnapshotAnalysis &analysis_;
  SymbolizedSnapshot &places_;
  const Meeting &meeting_;
  std::set<const Branch *> rightful_;
};

} // namespace

std::optional<Accusation> accuse(SnapshotAnalysis &analysis, const Meeting &meeting,
                                 bool haveSwapped) {
  return Accuser(analysis, meeting).run(haveSwapped);
}

std::optional<Accusation> accuseOfKeeping(SymbolizedSnapshot &places, const Meeting &meeting,
                                          const std::vector<Party> &parties) {
  if (meeting.groups.size() != 2 || parties.empty())
    return std::nullopt;
  const GroupPair groups{meeting.groups.data(), &meeting.groups[1]};
  std::vector<Suspect> found = countedBranches(groups[0]->side.trail, places.siteTables());
  std::erase_if(found, [&](const Suspect &suspect) {
    return suspect.has(Branch::Loop) || !isOwnCode(places, suspect) ||
           std::ranges::count(parties[0].stack, suspect.routine->name, &StackFrame::function) ==
               0 ||
           compareCounts(suspect, groups[0]->side.trail, groups[1]->side.trail) !=
               Counts::Opposed ||
           !divides(suspect, groups, [](const BranchCount &count) { return count.sum; });
  });
  if (found.size() != 1)
    return std::nullopt;
  return Accusation{{Evidence::Coincides, 0, found}, groups};
}

} // namespace mpilint::diagnosis
