// The search from a value back to what it depends on.
#include "clang-plugin/analysis/Confidence.h"
#include "clang-plugin/analysis/Values.h"

#include <llvm/ADT/STLExtras.h>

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

void Values::markReduced(ValueId value, TrailId trail, BlockId testedAfter) {
  if (!values_[value].known.constant)
    reduced_.try_emplace(keyOf(values_[value].number), Reduction{trail, testedAfter});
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

Leaves Values::leavesOf(ValueId start, Use use) {
  if (values_[start].known.constant)
    return {};
  // Most searches are for stores and summaries, and those can afford to miss the far ends.
  const std::size_t maxVisits = use.comm != none ? 600 : 96;
  const std::size_t maxLeaves = use.comm != none ? 12 : 8;
  seenIn_.resize(values_.size());
  stepTrails_.resize(values_.size(), none);
  ++search_;
  visits_.assign({{start, 1, none, none}});
  const auto isLater = [&](std::uint32_t a, std::uint32_t b) {
    return std::pair(visits_[a].weight, b) < std::pair(visits_[b].weight, a);
  };
  const auto reach = [&](ValueId id, float weight, std::uint32_t from, PathId uniformOn) {
    const Value &value = values_[id];
    weight *= value.leaf.weight;
    // Every member of a communicator holds a handle to it, and most likely the object around it.
    if (const PathId target = value.known.target; use.comm != none && target != none)
      if (paths_.isAncestor(target, paths_.members(use.comm)) ||
          (paths_.groupOf(target) && paths_.members(target) == paths_.members(use.comm)))
        weight *= paths_[target].length == paths_[paths_.members(use.comm)].length
                      ? 0
                      : confidence::doubtful;
    if (uniformOn == none)
      uniformOn = value.leaf.uniformOn;
    if (const auto colour = colours_.find(keyOf(value.number));
        uniformOn == none && colour != colours_.end())
      uniformOn = colour->second;
    const bool isCounted = from != none && visits_[from].countsPasses;
    return Visit{id,
                 weight,
                 from,
                 uniformOn,
                 (value.leaf.isImplicit && !isCounted) ||
                     (from != none && visits_[from].isImplicit),
                 value.countsPasses || (isCounted && !value.leaf.isImplicit),
                 value.leaf.isCoordinate || (from != none && visits_[from].isCoordinate)};
  };
  visits_.front() = reach(start, 1, none, none);

  Leaves leaves;
  bool hasBelief = false;
  llvm::SmallVector<std::uint32_t, 32> queue{0};
  while (!queue.empty() && visits_.size() < maxVisits + values_[start].inputs.size()) {
    std::pop_heap(queue.begin(), queue.end(), isLater);
    const std::uint32_t index = queue.pop_back_val();
    const Visit visit = visits_[index];
    const Value &value = values_[visit.value];
    if (visit.weight < confidence::negligible || value.known.constant ||
        (use.block >= value.loopBegin && use.block <= value.loopEnd) ||
        (use.comm != none && visit.uniformOn != none && paths_.isWithin(use.comm, visit.uniformOn)))
      continue;
    // A value that is reached both as a colour and as itself counts as itself.
    const std::uint32_t mark = 2 * search_ + (visit.uniformOn == none);
    if (seenIn_[visit.value] >= mark)
      continue;
    seenIn_[visit.value] = mark;

    if (const auto reduced = reduced_.find(keyOf(value.number));
        reduced != reduced_.end() && !hasBelief && use.comm != none) {
      hasBelief = true;
      const bool ignoresCopy = use.block >= reduced->second.testedAfter && visit.weight == 1;
      leaves.push_back(
          {.uniformOn = visit.uniformOn,
           .weight = visit.weight * (ignoresCopy ? confidence::received : confidence::doubtful),
           .trail = trails_.join(trailTo(visit.from), reduced->second.trail)});
    }
    const auto isSame = [&](const Leaf &leaf) {
      return leaf.kind == value.leaf.kind && leaf.path == value.leaf.path &&
             leaf.uniformOn == visit.uniformOn && leaf.weight >= visit.weight;
    };
    if (value.isLeaf && (leaves.size() < maxLeaves || value.leaf.kind == Leaf::Kind::Source) &&
        llvm::none_of(leaves, isSame))
      leaves.push_back({value.leaf.kind, value.leaf.path, visit.uniformOn, visit.weight,
                        trailTo(index), visit.isImplicit, visit.isCoordinate});
    for (const ValueId input : value.inputs) {
      if (seenIn_[input] > 2 * search_ || values_[input].known.constant)
        continue;
      visits_.push_back(reach(input, visit.weight, index, visit.uniformOn));
      queue.push_back(visits_.size() - 1);
      std::push_heap(queue.begin(), queue.end(), isLater);
    }
  }
  return leaves;
}

} // namespace mpilint
