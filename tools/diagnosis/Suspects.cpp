// Up to the guilty branch the two ranks ran the same code. So it is a guard of the call that comes
// first, in a function that the other rank also entered. Most guards are then cleared: by their
// counts, by the other rank's own path, or by the last collective that both made.
#include "tools/diagnosis/Suspects.h"

#include "runtime/paths/SiteTables.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <ranges>

namespace mpilint::diagnosis {
namespace {

using Branch = SiteTable::Branch;
using Evidence = Blame::Evidence;

class Inquiry {
public:
  Inquiry(const PathPair &pair, unsigned side, const SiteTables &tables)
      : pair_(pair), side_(side), own_(pair.sides[side]), other_(pair.sides[1 - side]),
        tables_(tables), isPassed_(pair.isPassed(side)),
        bothInCollectives_(own_.standing == Standing::InCollective &&
                           other_.standing == own_.standing) {
    findLevels();
  }

  /// A test for an error, which this side failed and the other did not.
  [[nodiscard]] std::optional<Blame> errorExit(bool onPath) const {
    const std::vector<Suspect> guards = ownGuards(0, own_.steps.size());
    for (const Suspect &suspect : countedBranches(own_.trail, tables_)) {
      const BranchCount *own = findCount(own_.trail, suspect.id());
      const BranchCount *other = findCount(other_.trail, suspect.id());
      if (suspect.has(Branch::ErrorExit) && isRecent(own_.trail, own) && other_.trail != nullptr &&
          (other == nullptr || other->evaluations < own->evaluations) &&
          onPath == (std::ranges::count(guards, suspect.id(), &Suspect::id) != 0))
        return Blame{Evidence::Left, side_, {suspect}};
    }
    return std::nullopt;
  }

  /// Of several whose counts are opposed, the later ones are consequences of the first.
  [[nodiscard]] std::optional<Blame> byCounts() const {
    std::vector<Suspect> guards = ownGuards(pair_.fork, own_.steps.size());
    std::erase_if(guards, [&](const Suspect &suspect) {
      if (counts(suspect) != Counts::Opposed || isClearedByPath(suspect))
        return true;
      // Only this shows that the other side met it in this call, and not in one of its own.
      const bool metInStep = isTurnedAway(suspect) && !isOnOtherPath(suspect);
      if (suspect.level >= end_ + 1 && !metInStep)
        return true;
      return !isPassed_ && !(metInStep && (bothInCollectives_ || isBeyond(suspect)));
    });
    const auto first = std::ranges::min_element(guards, {}, [&](const Suspect &suspect) {
      const BranchCount *count = findCount(own_.trail, suspect.id());
      return std::tuple(!isTurnedAway(suspect), suspect.level, count != nullptr ? count->tick : 0);
    });
    if (first == guards.end())
      return std::nullopt;
    return Blame{Evidence::Diverged, side_, {*first}, separates(*first)};
  }

  [[nodiscard]] std::optional<Blame> byArms() const {
    const std::vector<Suspect> guards = ownGuards(pair_.fork, pair_.fork + 1);
    for (const Suspect &suspect : guards | std::views::reverse)
      if (bothInCollectives_ && separates(suspect) && !isClearedByCounts(suspect))
        return Blame{Evidence::Diverged, side_, {suspect}, true};
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Blame> byElimination() const {
    if (!isPassed_)
      return std::nullopt;
    std::vector<Suspect> guards = ownGuards(pair_.fork, end_);
    // The other side may have run the inner function earlier, so what it was seen to do comes
    // first.
    std::erase_if(guards, [&](const Suspect &suspect) {
      return suspect.level < begin_ && !isTurnedAway(suspect);
    });
    std::ranges::copy(guardsBeforeFrame(), std::inserter(guards, guards.begin()));
    return blameAmong(std::move(guards));
  }

  /// A function has no frame until it is sure to make a call, so no count shows that it ran.
  [[nodiscard]] std::vector<Suspect> guardsBeforeFrame() const {
    std::size_t end = std::min(end_ + 1, own_.steps.size());
    while (end < own_.steps.size() && own_.steps[end].function == 0)
      ++end;
    std::vector<Suspect> guards = ownGuards(end_, end);
    std::erase_if(guards, [&](const Suspect &suspect) {
      Conditions away = conditionsOn(*suspect.routine, suspect.branch->guards);
      away.insert(away.begin(), {suspect.index(), ~waysTo(suspect)});
      const auto isOnTheWay = [&](const SiteTable::Guard &guard) {
        return (waysOf(away, guard.branch) >> (guard.way % 64) & 1) != 0;
      };
      return std::ranges::any_of(tables_.findFunction(own_.steps[end_].function)->function->places,
                                 [&](const SiteTable::Place &place) {
                                   return &suspect.table->routines[place.routine] ==
                                              suspect.routine &&
                                          place.line != own_.steps[suspect.level].line() &&
                                          std::ranges::all_of(place.guards, isOnTheWay);
                                 });
    });
    return guards;
  }

  /// A rank that skips a round of a loop comes to the same call, only too soon.
  [[nodiscard]] std::optional<Blame> bySharedGuards() const {
    if (!bothInCollectives_)
      return std::nullopt;
    bool inStep = true;
    std::optional<Blame> innermost;
    for (std::size_t level = 0; level <= pair_.fork && level < own_.steps.size(); ++level) {
      if (own_.steps[level].function != 0)
        inStep = pair_.extraRuns(side_, level) == 0;
      for (const Suspect &suspect : ownGuards(level, level + 1))
        if (inStep && isOnOtherPath(suspect) && counts(suspect) == Counts::Opposed &&
            isRecent(own_.trail, findCount(own_.trail, suspect.id())) &&
            findCount(other_.trail, suspect.id()) != nullptr &&
            findCount(other_.trail, suspect.id())->evaluations >
                findCount(own_.trail, suspect.id())->evaluations)
          innermost = Blame{Evidence::Diverged, side_, {suspect}};
    }
    return innermost;
  }

  [[nodiscard]] std::optional<Blame> loopAroundDispatch() const {
    if (pair_.rivalOf(side_) != nullptr || pair_.fork >= own_.steps.size() ||
        pair_.fork >= other_.steps.size())
      return std::nullopt;
    for (const Suspect &suspect : ownGuards(0, pair_.fork))
      if (suspect.has(Branch::Loop))
        return Blame{Evidence::Orders, side_, {suspect}};
    return std::nullopt;
  }

private:
  /// The other side turned off in the last function of this side's path that it also ran.
  void findLevels() {
    begin_ = pair_.fork;
    end_ = own_.steps.size();
    const std::size_t first = pair_.fork + (pair_.rivalOf(side_) != nullptr ? 1 : 0);
    for (std::size_t level = first; level < end_; ++level) {
      const std::optional<int> extra = pair_.extraRuns(side_, level);
      if (extra == 0)
        end_ = level;
      // A function that only sends and receives may have been run from a later place.
      else if (extra && own_.standing == Standing::InCollective)
        begin_ = level;
    }
  }

  /// The nearest to the call first.
  [[nodiscard]] std::vector<Suspect> ownGuards(std::size_t begin, std::size_t end) const {
    std::vector<Suspect> guards;
    for (std::size_t level = std::min(end, own_.steps.size()); level-- > begin;) {
      const PathFrame &step = own_.steps[level];
      for (const auto &[index, ways] : conditionsOn(step))
        guards.push_back({step.table, step.routine, &step.routine->branches[index], level});
    }
    return guards;
  }

  [[nodiscard]] std::optional<Blame> blameAmong(std::vector<Suspect> guards) const {
    std::erase_if(guards, [&](const Suspect &suspect) {
      return isClearedByPath(suspect) || isClearedByCounts(suspect) ||
             pair_.wasPassedTogether(side_, suspect.level, suspect.index());
    });
    std::ranges::stable_partition(guards, [&](const Suspect &suspect) {
      return isTurnedAway(suspect) || suspect.has(Branch::RankDependent | Branch::LooksLocal);
    });
    if (guards.empty())
      return std::nullopt;
    return Blame{Evidence::Guards, side_, std::move(guards)};
  }

  [[nodiscard]] Counts counts(const Suspect &suspect) const {
    return compareCounts(suspect, own_.trail, other_.trail);
  }

  [[nodiscard]] std::uint64_t waysTo(const Suspect &suspect) const {
    return waysOf(conditionsOn(own_.steps[suspect.level]), suspect.index());
  }

  [[nodiscard]] std::uint64_t waysToRival(const Suspect &suspect) const {
    const PathFrame *rival = suspect.level == pair_.fork ? pair_.rivalOf(side_) : nullptr;
    return rival != nullptr ? waysOf(conditionsOn(*rival), suspect.index()) : 0;
  }

  [[nodiscard]] bool separates(const Suspect &suspect) const {
    return waysToRival(suspect) != 0 && (waysToRival(suspect) & waysTo(suspect)) == 0;
  }

  [[nodiscard]] bool isOnOtherPath(const Suspect &suspect) const {
    if (suspect.level <= pair_.fork)
      return suspect.level < pair_.fork || (waysToRival(suspect) & waysTo(suspect)) != 0;
    return std::ranges::any_of(other_.steps, [&](const PathFrame &step) {
      return sameRoutine(step, own_.steps[suspect.level]);
    });
  }

  /// Either way leads to the call; or the other side has gone the same way; or it is in the other
  /// arm, where it may yet come to a call of its own.
  [[nodiscard]] bool isClearedByPath(const Suspect &suspect) const {
    return (!suspect.has(Branch::Switch) && std::popcount(waysTo(suspect)) > 1) ||
           (waysToRival(suspect) != 0 && (!separates(suspect) || !bothInCollectives_));
  }

  /// The other side has not come to it, or has never gone another way, or has begun this round too.
  [[nodiscard]] bool isClearedByCounts(const Suspect &suspect) const {
    const Counts seen = counts(suspect);
    if (seen != Counts::Ahead)
      return seen == Counts::Equal;
    const BranchCount *other = findCount(other_.trail, suspect.id());
    if (other == nullptr || leadOfOther(suspect) < 0 || suspect.has(Branch::Loop))
      return true;
    return !suspect.has(Branch::Switch) &&
           other->sum == (waysTo(suspect) == 1 ? 0 : other->evaluations);
  }

  [[nodiscard]] int leadOfOther(const Suspect &suspect) const {
    const auto evaluations = [&](const Trail *trail) {
      const BranchCount *count = findCount(trail, suspect.id());
      return count != nullptr ? count->evaluations : 0;
    };
    return static_cast<std::int16_t>(evaluations(other_.trail) - evaluations(own_.trail));
  }

  /// Whether the other side has just evaluated it, and gone a way that does not lead to the call.
  [[nodiscard]] bool isTurnedAway(const Suspect &suspect) const {
    const BranchCount *own = findCount(own_.trail, suspect.id());
    const BranchCount *other = findCount(other_.trail, suspect.id());
    if (!suspect.has(Branch::Counted) || !isRecent(other_.trail, other))
      return false;
    return suspect.has(Branch::Switch) ? own != nullptr && own->last != other->last
                                       : (waysTo(suspect) >> (other->last & 1) & 1) == 0;
  }

  /// A rank outside MPI shows its last call, which may lie before the arm that it is in.
  [[nodiscard]] bool isBeyond(const Suspect &suspect) const {
    const PathFrame *rival = pair_.rivalOf(side_);
    return leadOfOther(suspect) > 0 ||
           (leadOfOther(suspect) == 0 &&
            (rival == nullptr || rival->line() > own_.steps[pair_.fork].line() ||
             other_.standing != Standing::Elsewhere));
  }

  const PathPair &pair_;
  unsigned side_;
  const RankPath &own_;
  const RankPath &other_;
  const SiteTables &tables_;
  bool isPassed_;
  bool bothInCollectives_;
  std::size_t begin_ = 0; ///< The levels at which the other side may have turned off.
  std::size_t end_ = 0;
};

} // namespace

bool isRecent(const Trail *trail, const BranchCount *count) {
  return count != nullptr && static_cast<std::int32_t>(count->tick - trail->tickAtCollective) > 0;
}

bool isLost(const Suspect &suspect, const Trail &trail) {
  return suspect.has(Branch::MaySleep) && trail.hasLost(suspect.id()) &&
         findCount(&trail, suspect.id()) == nullptr;
}

Counts compareCounts(const Suspect &suspect, const Trail *one, const Trail *other) {
  const BranchCount *a = findCount(one, suspect.id());
  const BranchCount *b = findCount(other, suspect.id());
  if (!suspect.has(Branch::Counted) || suspect.has(Branch::ErrorExit | Branch::SetsFlag) ||
      (a == nullptr && b == nullptr) || one == nullptr || other == nullptr ||
      isLost(suspect, *one) || isLost(suspect, *other))
    return Counts::Unknown;
  const BranchCount x = a != nullptr ? *a : BranchCount{};
  const BranchCount y = b != nullptr ? *b : BranchCount{};
  if (x.partial != 0 || y.partial != 0) {
    if (!isRecent(one, a) || !isRecent(other, b) || x.evaluations != y.evaluations)
      return Counts::Unknown;
  }
  const auto evaluations = static_cast<std::int16_t>(x.evaluations - y.evaluations);
  const auto taken = static_cast<std::int16_t>(x.sum - y.sum);
  if (suspect.has(Branch::Switch) ? evaluations == 0 && taken != 0
                                  : taken * (evaluations - taken) < 0)
    return Counts::Opposed;
  return evaluations == 0 ? Counts::Equal : Counts::Ahead;
}

std::vector<Suspect> countedBranches(const Trail *trail, const SiteTables &tables) {
  if (trail == nullptr)
    return {};
  auto counts = trail->branches;
  std::ranges::sort(counts, {}, [&](const BranchCount &one) { return trail->tick - one.tick; });
  std::vector<Suspect> known;
  for (const BranchCount &count : counts)
    if (const SiteTables::BranchRef *found = tables.findBranch(count.branch))
      known.push_back({found->table, found->routine, found->branch});
  return known;
}

std::optional<Blame> findBlame(const PathPair &pair, std::array<bool, 2> waits, bool haveSwapped,
                               const SiteTables &tables) {
  // Different threads have nothing to compare.
  if (pair.fork == 0 && pair.rivalOf(0) == nullptr)
    return std::nullopt;
  const unsigned first = pair.isPassed(1) ? 1 : 0;
  const std::array inquiries{Inquiry(pair, first, tables), Inquiry(pair, 1 - first, tables)};
  std::optional<Blame> blame;
  const auto ask = [&](auto question, bool ofWaiter = true) {
    for (const unsigned turn : {0U, 1U}) {
      const unsigned side = turn ^ first;
      if (!blame && waits[ofWaiter ? side : 1 - side])
        blame = std::invoke(question, inquiries[turn]);
    }
  };
  ask([](const Inquiry &inquiry) { return inquiry.errorExit(true); });
  ask(&Inquiry::byCounts);
  ask([](const Inquiry &inquiry) { return inquiry.errorExit(false); }, false);
  ask(&Inquiry::byArms);
  if (haveSwapped)
    ask(&Inquiry::loopAroundDispatch);
  ask(&Inquiry::bySharedGuards);
  ask(&Inquiry::byElimination);
  return blame;
}

} // namespace mpilint::diagnosis
