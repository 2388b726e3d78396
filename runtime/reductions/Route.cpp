// Decides which rank holds which columns at each level, and from that who sends what.
#include "runtime/reductions/Route.h"

#include <utility>

namespace mpilint::reductions {
namespace {

constexpr std::int64_t kibibyte = 1024;
constexpr std::int64_t mebibyte = kibibyte * kibibyte;
/// Splitting a smaller share costs more in messages than it saves in bytes.
constexpr std::int64_t smallestShare = 16 * kibibyte;
constexpr Range oneRow{0, 1};

std::int64_t largestSide(const Layout &layout) {
  return std::max(layout.local.size(), layout.remote.size());
}

/// How a group divides the columns among some of its members, the owners.
class Division {
public:
  Division(const ReductionShape &problem, Range columns, Range positions)
      : columns_(columns), positions_(positions) {
    const std::int64_t bytes = positions.size() * columns.size() * problem.elementSize;
    owners_ = std::max<std::int64_t>(
        1, std::min({positions.size(), columns.size() / problem.grain, bytes / smallestShare}));
  }

  bool isSplit() const { return owners_ > 1; }

  Range columnsAt(std::int64_t position) const {
    if (!positions_.contains(position))
      return {};
    const std::int64_t owner =
        ((position - positions_.begin) * owners_ + positions_.size() - 1) / positions_.size();
    return positionOf(owner) == position ? columnsOf(owner) : Range{};
  }

  /// Calls `visit(position, overlap)` for each owner of any of `columns`.
  template <class Visit> void forOwners(Range columns, Visit visit) const {
    if (columns.empty())
      return;
    for (std::int64_t owner =
             ((columns.begin - columns_.begin + 1) * owners_ - 1) / columns_.size();
         owner < owners_ && columnsOf(owner).begin < columns.end; ++owner)
      visit(positionOf(owner), columnsOf(owner) & columns);
  }

private:
  /// Spread out, so that they use all nodes' links.
  std::int64_t positionOf(std::int64_t owner) const {
    return positions_.begin + owner * positions_.size() / owners_;
  }
  Range columnsOf(std::int64_t owner) const {
    return {columns_.begin + owner * columns_.size() / owners_,
            columns_.begin + (owner + 1) * columns_.size() / owners_};
  }

  Range columns_;
  Range positions_;
  std::int64_t owners_;
};

class Planner {
public:
  Planner(Route &route, const Layout &layout, const ReductionShape &problem, Range columns)
      : route_(route), layout_(layout), problem_(problem), local_(layout.local), columns_(columns),
        held_(columns), position_(layout.local.positionOf[layout.rank]), scans_(problem.isScan()),
        // Even one column of such elements would be too much for one rank to hold.
        chains_(problem.elementSize > 2 * kibibyte &&
                problem.elementSize * largestSide(layout) > 2 * mebibyte) {}

  void plan() {
    if (layout_.isInter())
      return planBetweenGroups();
    std::span<const Level> levels = layout_.levels;
    if (chains_) {
      chain();
      if (scans_)
        return;
      handOver(local_, holders(local_), everyone(local_));
    } else if (problem_.family == Family::Allreduce && !levels.empty() &&
               !divide(levels.back().whole.positions).isSplit()) {
      // Each part's leader combines a small matrix for itself, which saves a message's latency.
      levels = levels.first(levels.size() - 1);
      for (const Level &level : levels)
        climb(level);
      shareAmongLeaders(layout_.levels.back());
      combine();
    } else {
      transposeAndCombine();
    }
    descend(levels);
  }

private:
  void planBetweenGroups() {
    const Lineup &remote = layout_.remote;
    if (problem_.family == Family::Reduce && problem_.root == ReductionShape::rootHere) {
      held_ = {};
      return handOver(remote, holders(remote), {}, columns_);
    }
    chains_ ? chain() : transposeAndCombine();
    if (problem_.family == Family::Reduce)
      return handOver(remote, {}, only(remote, problem_.root), {});
    handOver(remote, holders(remote), everyone(remote));
    descend(layout_.levels);
  }

  void transposeAndCombine() {
    for (const Level &level : layout_.levels)
      climb(level);
    if (layout_.levels.empty())
      keepRow(0);
    combine();
  }

  void climb(const Level &level) {
    const Range whole = level.whole.positions;
    const Division division = divide(whole);
    const Range old = begin(whole.size(), division.columnsAt(position_));
    division.forOwners(old, [&](std::int64_t owner, Range columns) {
      send(local_, owner, {0, level.ownPart.positions.size()}, columns);
    });
    receiveParts(level);
  }

  void shareAmongLeaders(const Level &level) {
    const Range old = begin(level.whole.positions.size(), held_);
    if (!old.empty())
      for (const Group &part : level.parts)
        send(local_, part.positions.begin, {0, level.ownPart.positions.size()}, old);
    receiveParts(level);
  }

  void receiveParts(const Level &level) {
    for (const Group &part : level.parts)
      divide(part.positions).forOwners(held_, [&](std::int64_t owner, Range columns) {
        receive(local_, owner, rowsOf(part, level), columns);
      });
  }

  void combine() {
    RouteStage &step = route_.steps.back();
    step.then = !scans_                           ? RouteStage::Then::Fold
                : problem_.family == Family::Scan ? RouteStage::Then::Scan
                                                  : RouteStage::Then::Exscan;
    step.rowOfRank = local_.positionOf;
  }

  void descend(std::span<const Level> levels) {
    for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
      const Range own = level->ownPart.positions;
      const Range rows = scans_ ? Range{0, own.size()} : oneRow;
      const Range old =
          begin(rows.size(), divide(own).columnsAt(position_) & wantedBy(level->ownPart));
      for (const Group &part : level->parts)
        divide(part.positions)
            .forOwners(old & wantedBy(part), [&](std::int64_t owner, Range columns) {
              send(local_, owner, scans_ ? rowsOf(part, *level) : oneRow, columns);
            });
      divide(level->whole.positions).forOwners(held_, [&](std::int64_t owner, Range columns) {
        receive(local_, owner, rows, columns);
      });
    }
  }

  /// Each rank combines its row with the result of those before it, and passes that on.
  void chain() {
    static constexpr int inOrder[] = {0, 1};
    const int rank = layout_.rank;
    const std::int64_t ownRow = rank == 0 ? 0 : 1;
    begin(ownRow + 1, columns_);
    send(local_, position_, oneRow, columns_);
    receive(local_, position_, {ownRow, ownRow + 1}, columns_);
    if (rank > 0)
      receive(local_, local_.positionOf[rank - 1], oneRow, columns_);
    route_.steps.back().then = RouteStage::Then::Scan;
    route_.steps.back().rowOfRank = std::span(inOrder).first(ownRow + 1);

    keepRow(problem_.family == Family::Exscan ? 0 : ownRow);
    if (rank + 1 < local_.size()) {
      send(local_, local_.positionOf[rank + 1], {ownRow, ownRow + 1}, columns_);
      held_ = {};
    }
  }

  /// Sends the result's columns to their owners in `to`, and gets `wanted` from those in `from`.
  void handOver(const Lineup &side, Range from, Range to, Range wanted) {
    const Range old = begin(1, wanted);
    divide(to).forOwners(
        old, [&](std::int64_t owner, Range columns) { send(side, owner, oneRow, columns); });
    divide(from).forOwners(
        wanted, [&](std::int64_t owner, Range columns) { receive(side, owner, oneRow, columns); });
  }
  void handOver(const Lineup &side, Range from, Range to) {
    handOver(side, from, to, divide(everyone(local_)).columnsAt(position_));
  }

  void keepRow(std::int64_t row) {
    begin(1, columns_);
    send(local_, position_, {row, row + 1}, columns_);
    receive(local_, position_, oneRow, columns_);
  }

  /// Starts a step, and returns the columns held before it.
  Range begin(std::int64_t rowCount, Range columns) {
    RouteStage &step = route_.steps.emplace_back();
    step.rowCount = rowCount;
    step.columns = columns;
    step.sends.begin = step.sends.end = std::ssize(route_.sends);
    step.receives.begin = step.receives.end = std::ssize(route_.receives);
    return std::exchange(held_, columns);
  }

  void send(const Lineup &side, std::int64_t position, Range rows, Range columns) {
    const Transfer transfer{side.worldRankAt[position], rows, columns};
    RouteStage &step = route_.steps.back();
    if (isSelf(side, position)) {
      step.keptFrom = transfer;
    } else {
      route_.sends.push_back(transfer);
      ++step.sends.end;
    }
  }

  void receive(const Lineup &side, std::int64_t position, Range rows, Range columns) {
    RouteStage &step = route_.steps.back();
    if (isSelf(side, position)) {
      step.keptToRow = rows.begin;
    } else {
      route_.receives.push_back({side.worldRankAt[position], rows, columns});
      ++step.receives.end;
    }
  }

  Range wantedBy(const Group &group) const {
    if (problem_.family == Family::ReduceScatter)
      return {problem_.offsets[group.ranks.begin], problem_.offsets[group.ranks.end]};
    const bool wants = problem_.family != Family::Reduce ||
                       group.positions.contains(local_.positionOf[problem_.root]);
    return wants ? columns_ : Range{};
  }

  bool isSelf(const Lineup &side, std::int64_t position) const {
    return &side == &local_ && position == position_;
  }
  Division divide(Range positions) const { return {problem_, columns_, positions}; }
  /// Who has the result once it is combined.
  Range holders(const Lineup &side) const {
    return chains_ ? only(side, side.size() - 1) : everyone(side);
  }
  static Range everyone(const Lineup &side) { return {0, side.size()}; }
  static Range only(const Lineup &side, int rank) {
    return {side.positionOf[rank], side.positionOf[rank] + 1};
  }
  static Range rowsOf(const Group &part, const Level &level) {
    const std::int64_t first = part.positions.begin - level.whole.positions.begin;
    return {first, first + part.positions.size()};
  }

  Route &route_;
  const Layout &layout_;
  const ReductionShape &problem_;
  const Lineup &local_;
  Range columns_;
  Range held_;
  std::int64_t position_;
  bool scans_;
  bool chains_;
};

} // namespace

Layout::Layout(Lineup local, Lineup remote, int rank)
    : local(std::move(local)), remote(std::move(remote)), rank(rank),
      levels(levelsOf(this->local, rank)) {}

void Route::plan(const Layout &layout, const ReductionShape &problem, Range columns) {
  steps.clear();
  sends.clear();
  receives.clear();
  Planner(*this, layout, problem, columns).plan();
}

std::int64_t segmentLength(const Layout &layout, const ReductionShape &problem) {
  const std::int64_t bytes = std::max(mebibyte / 2, 2 * kibibyte * largestSide(layout));
  return std::max<std::int64_t>(1, bytes / problem.elementSize);
}

} // namespace mpilint::reductions
