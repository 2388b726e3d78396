// Ranks the branches that may have sent two ranks different ways. Three kinds of evidence add up:
// counted outcomes, which few branches have; how often each function was entered; and the guards.
#include "tools/diagnosis/Suspects.h"

#include "runtime/paths/SiteTables.h"

#include <algorithm>
#include <set>

namespace mpilint::diagnosis {
namespace {

using Branch = SiteTable::Branch;
using Evidence = Suspect::Evidence;

namespace points {
constexpr int guard = 30; ///< Less one for each branch between it and the call.
constexpr int separates = 10;
constexpr int whereOtherTurned = 15;
constexpr int justBeyondThat = 3;
constexpr int neverEnteredByOther = -15;
constexpr int earlierCall = 6;
constexpr int loop = -4;
constexpr int rankDependent = 20;
constexpr int opposed = 70;
constexpr int lastDiffers = 35;
constexpr int merelyAhead = -8;
constexpr int leftByError = 130;
constexpr int orders = 50;
constexpr int offPath = 20;
constexpr int offPathClue = 5;
constexpr int worthTelling = 20;
constexpr int worthTellingBesideProof = 35;
} // namespace points

/// Larger differences in how often a function ran come from the ranks' shares of the work.
constexpr int mostExtraEntries = 8;

enum class Counts : std::uint8_t {
  Unknown,
  Equal,
  Ahead,       ///< One rank's outcomes could be a prefix of the other's.
  LastDiffers, ///< So they could, but since the last collective they ended differently.
  Opposed,     ///< Each rank took some way more often than the other.
};

bool isRecent(const Trail *trail, const BranchCount *count) {
  return count != nullptr && static_cast<std::int32_t>(count->tick - trail->tickAtCollective) > 0;
}

bool isWorthTelling(const Suspect &suspect, const Suspect &first) {
  if (!first.isProven())
    return suspect.score >= points::worthTelling;
  if (suspect.score < points::worthTellingBesideProof || !(suspect.onPath || suspect.isProven()))
    return false;
  if (!suspect.followed || first.followed)
    return true;
  // As in `if (rank == 0) { if (failed) return; }`, where only one rank can have a count.
  return suspect.routine == first.routine && (suspect.branch->flags & Branch::Loop) == 0 &&
         std::ranges::any_of(suspect.branch->guards, [&](const SiteTable::Guard &guard) {
           return &first.routine->branches[guard.branch] == first.branch;
         });
}

class Inquiry {
public:
  Inquiry(const std::array<RankPath, 2> &sides, const SiteTables &tables)
      : sides_(sides), tables_(tables), shared_(sharedFrames(sides[0].steps, sides[1].steps)) {}

  std::vector<Suspect> run() {
    for (const unsigned side : {0U, 1U}) {
      addGuards(side);
      addCounted(side);
    }
    addLoopAroundDispatch();
    std::ranges::stable_sort(suspects_, std::greater(), &Suspect::score);

    if (suspects_.empty())
      return {};
    const Suspect first = suspects_.front();
    std::set<std::pair<std::string_view, unsigned>> lines;
    std::erase_if(suspects_, [&](const Suspect &suspect) {
      if (!isWorthTelling(suspect, first))
        return true;
      return !lines.emplace(suspect.table->files[suspect.routine->file], suspect.branch->line)
                  .second;
    });
    return std::move(suspects_);
  }

private:
  [[nodiscard]] Counts compare(BranchId id, const Branch &branch) const {
    const BranchCount *a = findCount(sides_[0].trail, id);
    const BranchCount *b = findCount(sides_[1].trail, id);
    if ((branch.flags & Branch::Counted) == 0 || (a == nullptr && b == nullptr) ||
        sides_[0].trail == nullptr || sides_[1].trail == nullptr)
      return Counts::Unknown;
    const bool lastDiffers =
        isRecent(sides_[0].trail, a) && isRecent(sides_[1].trail, b) && a->last != b->last;
    const BranchCount x = a != nullptr ? *a : BranchCount{};
    const BranchCount y = b != nullptr ? *b : BranchCount{};
    const auto evaluations = static_cast<std::int16_t>(x.evaluations - y.evaluations);
    const auto taken = static_cast<std::int16_t>(x.sum - y.sum);
    if (x.partial != 0 || y.partial != 0)
      return lastDiffers ? Counts::LastDiffers : Counts::Unknown;
    if ((branch.flags & Branch::Switch) != 0 ? evaluations == 0 && taken != 0
                                             : taken * (evaluations - taken) < 0)
      return Counts::Opposed;
    if (lastDiffers)
      return Counts::LastDiffers;
    return evaluations == 0 ? Counts::Equal : Counts::Ahead;
  }

  /// How often the side has run the function to its end.
  [[nodiscard]] int completions(unsigned side, FunctionId function) const {
    const auto &entries = sides_[side].trail->entries;
    return entries[function % entries.size()] -
           static_cast<int>(std::ranges::count(sides_[side].steps, function, &PathFrame::function));
  }

  /// For each step of a side, how many compiled functions deeper it is than the last one that the
  /// other side also went through. The other side turned off in that one.
  [[nodiscard]] std::vector<int> depthsBeyondOther(unsigned side) const {
    const std::vector<PathFrame> &steps = sides_[side].steps;
    std::vector<int> depths;
    int depth = 0;
    int reached = 0;
    for (std::size_t level = 0; level < steps.size(); ++level) {
      const FunctionId function = steps[level].function;
      depth += function != 0 ? 1 : 0;
      depths.push_back(depth);
      if (level <= shared_) {
        reached = depth;
      } else if (function != 0 && sides_[0].trail != nullptr && sides_[1].trail != nullptr) {
        const auto extra =
            static_cast<std::int8_t>(completions(1 - side, function) - completions(side, function));
        if (extra > 0 && extra <= mostExtraEntries)
          reached = depth;
      }
    }
    for (int &each : depths)
      each -= reached;
    return depths;
  }

  /// The other side's step, if both are in one routine where their paths part.
  [[nodiscard]] const PathFrame *rivalOf(unsigned side) const {
    const std::vector<PathFrame> &own = sides_[side].steps;
    const std::vector<PathFrame> &other = sides_[1 - side].steps;
    return shared_ < own.size() && shared_ < other.size() &&
                   sameRoutine(own[shared_], other[shared_])
               ? &other[shared_]
               : nullptr;
  }

  /// Whether the other side is further on in the same run of the function in which the paths part.
  [[nodiscard]] bool isOvertaken(unsigned side) const {
    const std::vector<PathFrame> &steps = sides_[side].steps;
    const PathFrame *rival = rivalOf(side);
    if (rival == nullptr || rival->line() <= steps[shared_].line() || sides_[0].trail == nullptr ||
        sides_[1].trail == nullptr)
      return false;
    bool shareLoop = false;
    for (std::size_t level = shared_;; --level) {
      const PathFrame &step = steps[level];
      const auto others = conditionsOf(sides_[1 - side].steps[level]);
      for (const auto &[index, condition] : conditionsOf(step))
        shareLoop |=
            (step.routine->branches[index].flags & Branch::Loop) != 0 && others.contains(index);
      if (step.function != 0)
        return completions(0, step.function) == completions(1, step.function) &&
               (!shareLoop || hasYetToMakeRivalCall(side));
    }
  }

  /// In a loop, a rank on a later line may be a round behind. This side would then have finished
  /// the call that the other is in, unless a branch can skip it.
  [[nodiscard]] bool hasYetToMakeRivalCall(unsigned side) const {
    const std::vector<PathFrame> &other = sides_[1 - side].steps;
    const auto own = conditionsOf(sides_[side].steps[shared_]);
    for (std::size_t level = shared_; level + 1 < other.size(); ++level) {
      for (const auto &[index, condition] : conditionsOf(other[level]))
        if (level != shared_ || !own.contains(index) || (own.at(index).ways & ~condition.ways) != 0)
          return false;
      // Without a count, this side may have run it on a path that needs no frame.
      if (const FunctionId callee = other[level + 1].function; callee != 0)
        return completions(0, callee) == completions(1, callee) && completions(0, callee) != 0;
    }
    return false;
  }

  static int pointsForDepth(int beyondOther) {
    if (beyondOther == 0)
      return points::whereOtherTurned;
    // A function counts as entered only once it is sure to make a call.
    if (beyondOther == 1)
      return points::justBeyondThat;
    return beyondOther > 1 ? points::neverEnteredByOther : 0;
  }

  void addGuards(unsigned side) {
    const std::vector<PathFrame> &steps = sides_[side].steps;
    const std::vector<int> depths = depthsBeyondOther(side);
    const PathFrame *rival = rivalOf(side);
    const auto rivalConditions = rival ? conditionsOf(*rival) : decltype(conditionsOf(*rival))();
    const bool overtaken = isOvertaken(side);
    const int sidePoints = rival && steps[shared_].line() < rival->line() ? points::earlierCall : 0;

    for (std::size_t level = 0; level < steps.size(); ++level) {
      const PathFrame &step = steps[level];
      for (const auto &[index, condition] : conditionsOf(step)) {
        Suspect suspect{step.table,       step.routine, &step.routine->branches[index],
                        Evidence::Guards, side,         true};
        suspect.score = points::guard - static_cast<int>(std::min(condition.distance, 8U)) +
                        sidePoints + pointsForDepth(depths[level]);
        suspect.passed = overtaken && depths[level] == 0;
        bool common = level < shared_;
        if (const auto other = rivalConditions.find(index);
            level == shared_ && other != rivalConditions.end()) {
          common = (condition.ways & ~other->second.ways) == 0;
          if ((condition.ways & other->second.ways) == 0) {
            suspect.evidence = Evidence::Separates;
            suspect.score += points::separates;
          }
        }
        weigh(suspect, step.routine->firstBranch + index, common);
      }
    }
  }

  /// `common` is for a guard of both paths, which only its counts can accuse.
  void weigh(Suspect suspect, BranchId id, bool common) {
    const unsigned flags = suspect.branch->flags;
    const Counts counts =
        (flags & Branch::ErrorExit) != 0 ? Counts::Unknown : compare(id, *suspect.branch);
    if (counts == Counts::Equal || (common && counts != Counts::Opposed))
      return;
    if ((flags & (Branch::RankDependent | Branch::LooksLocal)) != 0)
      suspect.score += points::rankDependent;
    if ((flags & Branch::Loop) != 0)
      suspect.score += points::loop;
    suspect.followed = counts == Counts::Ahead || counts == Counts::LastDiffers;
    if (counts == Counts::Ahead)
      suspect.score += points::merelyAhead;
    if (counts >= Counts::LastDiffers) {
      suspect.evidence = Evidence::Diverged;
      suspect.score += counts == Counts::Opposed ? points::opposed : points::lastDiffers;
    }
    suspects_.push_back(suspect);
  }

  /// Branches off both paths: they may have computed an argument, or kept an object alive.
  void addCounted(unsigned side) {
    const Trail *trail = sides_[side].trail;
    if (trail == nullptr)
      return;
    std::vector<BranchCount> counts(trail->branches.begin(), trail->branches.end());
    std::ranges::sort(counts, {}, [&](const BranchCount &one) { return trail->tick - one.tick; });
    for (const BranchCount &count : counts) {
      const SiteTables::BranchRef *found = tables_.findBranch(count.branch);
      if (found == nullptr)
        continue;
      Suspect suspect{found->table, found->routine, found->branch, Evidence::Diverged, side};
      const bool recent = isRecent(trail, &count);
      if ((found->branch->flags & Branch::ErrorExit) != 0) {
        const BranchCount *other = findCount(sides_[1 - side].trail, count.branch);
        if (other != nullptr && other->evaluations >= count.evaluations)
          continue;
        suspect.evidence = recent ? Evidence::Left : Evidence::Diverged;
      } else if (compare(count.branch, *found->branch) != Counts::Opposed) {
        continue;
      }
      const int clues = int{recent} + int{isOnStack(*found)} +
                        int{(found->branch->flags & Branch::RankDependent) != 0};
      suspect.score = suspect.evidence == Evidence::Left
                          ? points::leftByError
                          : points::offPath + (clues * points::offPathClue);
      suspects_.push_back(suspect);
    }
  }

  [[nodiscard]] bool isOnStack(const SiteTables::BranchRef &branch) const {
    const PathFrame home{branch.table, branch.routine};
    return std::ranges::any_of(sides_, [&](const RankPath &side) {
      return std::ranges::any_of(side.steps,
                                 [&](const PathFrame &step) { return sameRoutine(step, home); });
    });
  }

  void addLoopAroundDispatch() {
    if (rivalOf(0) != nullptr || shared_ >= sides_[0].steps.size() ||
        shared_ >= sides_[1].steps.size())
      return;
    for (std::size_t level = shared_; level-- > 0;) {
      const PathFrame &step = sides_[0].steps[level];
      const std::size_t before = suspects_.size();
      for (const auto &[index, condition] : conditionsOf(step))
        if (const Branch &branch = step.routine->branches[index];
            (branch.flags & Branch::Loop) != 0)
          suspects_.push_back({step.table, step.routine, &branch, Evidence::Orders, 0, true,
                               points::orders - static_cast<int>(condition.distance)});
      if (suspects_.size() > before)
        return;
    }
  }

  const std::array<RankPath, 2> &sides_;
  const SiteTables &tables_;
  std::size_t shared_;
  std::vector<Suspect> suspects_;
};

} // namespace

std::vector<Suspect> findSuspects(const std::array<RankPath, 2> &sides, const SiteTables &tables) {
  return Inquiry(sides, tables).run();
}

} // namespace mpilint::diagnosis
