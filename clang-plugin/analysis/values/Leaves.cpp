// The search from a value back to what it depends on.
#include "clang-plugin/analysis/values/Values.h"

#include "clang-plugin/analysis/facts/Policy.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

#include <algorithm>

namespace mpilint {

std::vector<Colour> Values::settleColours() {
  constexpr std::size_t maxSteps = 32;
  std::vector<Colour> settled;
  for (const auto &[colour, comm] : pendingColours_) {
    llvm::SmallVector<ValueId, 8> found{colour};
    for (std::size_t i = 0; i < found.size() && i < maxSteps; ++i) {
      const Value &value = values_[found[i]];
      if (value.known.constant)
        continue;
      colours_[keyOf(value.number)] = comm;
      if (!llvm::any_of(settled, [&](const Colour &known) { return known.number == value.number; }))
        settled.push_back({value.number, value.known.entry, comm});
      // A choice among constants tells which way its branches went. A condition goes no further.
      const bool isChoice = value.picksConstant;
      for (const ValueId input : value.inputs)
        if (isChoice || keyOf(values_[input].number) == keyOf(value.number))
          found.push_back(input);
    }
  }
  for (const auto &[number, comm] : colours_)
    if (!llvm::any_of(settled, [&](const Colour &known) { return keyOf(known.number) == number; }))
      settled.push_back({number, none, comm});
  return settled;
}

void Values::markReduced(ValueId value, Reduction reduction) {
  if (values_[value].known.constant)
    return;
  Reduction &known = reduced_.try_emplace(keyOf(values_[value].number), reduction).first->second;
  if (reduction.assumes < known.assumes)
    known = reduction;
}

llvm::SmallVector<ValueId, 4> Values::extentsOf(ValueId sum) const {
  constexpr std::size_t maxSteps = 128;
  llvm::SmallVector<ValueId, 4> extents;
  llvm::SmallSetVector<ValueId, 16> found;
  found.insert(sum);
  for (std::size_t i = 0; i < found.size() && i < maxSteps; ++i) {
    const Value &value = values_[found[i]];
    if (value.countsPasses ? values_[value.inputs.front()].loopBegin != none
                           : value.leaf.assumes.includes(Assumption::Counted))
      extents.push_back(found[i]);
    else if (!value.countsPasses && value.picker == none && value.step.kind != Step::Kind::Chosen)
      found.insert(value.inputs.begin(), value.inputs.end());
  }
  return extents;
}

TrailId Values::trailTo(std::uint32_t visit) {
  // Notes keep the steps nearest to the use and to the cause.
  constexpr std::size_t kept = 3;
  llvm::SmallVector<std::uint32_t, 8> told;
  for (; visit != none; visit = visits_[visit].from) {
    const Value &value = values_[visits_[visit].value];
    if (value.step.site.function != none || value.leaf.trail != none)
      told.push_back(visit);
  }
  TrailId trail = none;
  for (std::size_t i = 0; i < told.size(); ++i) {
    const Visit &seen = visits_[told[i]];
    const Value &value = values_[seen.value];
    if (i >= kept && i + kept < told.size())
      continue;
    trail = trails_.join(value.leaf.trail, trail);
    if (value.step.site.function == none)
      continue;
    if (seen.from != none && visits_[seen.from].countsPasses) {
      trail = trails_.join(trails_.single({Step::Kind::Counted, value.step.site}), trail);
      continue;
    }
    if (stepTrails_[seen.value] == none)
      stepTrails_[seen.value] = trails_.single(value.step);
    trail = trails_.join(stepTrails_[seen.value], trail);
  }
  return trail;
}

Values::Visit Values::visit(ValueId id, std::uint32_t from, Use use) const {
  const Value &value = values_[id];
  Visit next = from == none ? Visit() : visits_[from];
  next.value = id;
  next.from = from;
  // What decides how often a counter grows is data like any other.
  const bool isChosen = value.step.kind == Step::Kind::Chosen;
  next.assumes =
      next.assumes.then(isChosen && next.countsPasses ? Assumption::Counted : value.leaf.assumes);
  next.countsPasses = value.countsPasses || (next.countsPasses && !isChosen);
  next.isCoordinate |= value.leaf.isCoordinate;
  if (next.uniformOn == none)
    next.uniformOn = value.leaf.uniformOn;
  if (const auto colour = colours_.find(keyOf(value.number));
      next.uniformOn == none && colour != colours_.end())
    next.uniformOn = colour->second;
  // Every member of a communicator holds a handle to it, and most likely the object around it.
  if (const PathId target = value.known.target; use.comm != none && target != none) {
    const PathId members = paths_.members(use.comm);
    if (paths_.members(target) == members)
      next.uniformOn = members;
    else if (paths_.isAncestor(target, members))
      next.assumes |= Assumption::OtherCommunicator;
  }
  return next;
}

bool Values::reachesSource(ValueId id) {
  if (id >= reachesSource_.size()) {
    reachesSource_.resize(values_.size());
    // Only a loop and a join lead to a later value, so a few sweeps settle it.
    for (bool changed = true; std::exchange(changed, false);)
      for (ValueId at = 0; at < values_.size(); ++at) {
        const Value &value = values_[at];
        if (!reachesSource_[at] && !value.known.constant &&
            (value.isLeaf ? value.leaf.kind == Leaf::Kind::Source
                          : llvm::any_of(value.inputs,
                                         [&](ValueId input) { return reachesSource_[input]; })) &&
            !isDoubtful(value.leaf.assumes))
          reachesSource_[at] = changed = true;
      }
  }
  return reachesSource_[id];
}

Leaves Values::leavesOf(ValueId start, Use use) {
  if (values_[start].known.constant)
    return {};
  // Most searches are for stores and summaries, and those can afford to miss the far ends.
  const std::size_t nearVisits = (use.comm != none ? 600 : 96) + values_[start].inputs.size();
  const std::size_t maxVisits = nearVisits + (use.seeksFarSources ? 500 : 0);
  const std::size_t maxLeaves = use.comm != none ? 12 : 8;
  seenIn_.resize(values_.size());
  stepTrails_.resize(values_.size(), none);
  ++search_;
  visits_.assign({visit(start, none, use)});
  const auto isLater = [&](std::uint32_t a, std::uint32_t b) {
    return std::pair(visits_[a].assumes, a) > std::pair(visits_[b].assumes, b);
  };

  Leaves leaves;
  bool isCut = false;
  const auto addLeaf = [&](Leaf leaf, std::uint32_t told) {
    if (llvm::any_of(leaves, [&](const Leaf &known) {
          return known.kind == leaf.kind && known.path == leaf.path &&
                 known.uniformOn == leaf.uniformOn && leaf.assumes.includes(known.assumes);
        }))
      return;
    if (leaves.size() >= maxLeaves + (leaf.kind == Leaf::Kind::Source ? 2 : 0)) {
      isCut = true;
      return;
    }
    if (explainsDoubtful_ || !isDoubtful(leaf.assumes))
      leaf.trail = trails_.join(trailTo(told), leaf.trail);
    leaves.push_back(leaf);
  };
  llvm::SmallVector<std::uint32_t, 32> queue{0};
  while (!queue.empty() && visits_.size() < maxVisits) {
    std::pop_heap(queue.begin(), queue.end(), isLater);
    const std::uint32_t index = queue.pop_back_val();
    const Visit at = visits_[index];
    const Value &value = values_[at.value];
    if ((use.block >= value.loopBegin && use.block <= value.loopEnd) ||
        (use.comm != none && at.uniformOn != none && paths_.isWithin(use.comm, at.uniformOn)))
      continue;
    if (visits_.size() >= nearVisits && !reachesSource(at.value)) {
      isCut = true;
      continue;
    }
    // A value that is reached both as a colour and as itself counts as itself.
    const std::uint32_t mark = 2 * search_ + (at.uniformOn == none);
    if (seenIn_[at.value] >= mark)
      continue;
    seenIn_[at.value] = mark;

    if (const auto found = reduced_.find(keyOf(value.number)); found != reduced_.end()) {
      const Reduction &reduced = found->second;
      // To test one's own part with the reduced copy at hand is a slip, whatever the operation.
      const bool ignoresCopy =
          use.comm != none && use.block >= reduced.testedAfter &&
          at.assumes.without({Assumption::OnePath, Assumption::SeveralPaths}).empty();
      if (use.comm != none || reduced.assumes == Assumption::Summed)
        addLeaf({.uniformOn = at.uniformOn,
                 .assumes = at.assumes | (ignoresCopy ? Assumption::Summed : reduced.assumes),
                 .trail = reduced.trail},
                at.from);
    }
    if (value.isLeaf)
      addLeaf({value.leaf.kind, value.leaf.path, at.uniformOn, at.assumes, none, at.isCoordinate},
              index);
    for (const auto [position, input] : llvm::enumerate(value.inputs)) {
      if (seenIn_[input] > 2 * search_ || values_[input].known.constant)
        continue;
      visits_.push_back(visit(input, index, use));
      if (position < value.alternatives)
        visits_.back().assumes = visits_.back().assumes.then(Assumption::OnePath);
      queue.push_back(visits_.size() - 1);
      std::push_heap(queue.begin(), queue.end(), isLater);
    }
  }
  if (isCut || !queue.empty())
    addLeaf({.assumes = Assumption::Truncated}, 0);
  return leaves;
}

} // namespace mpilint
