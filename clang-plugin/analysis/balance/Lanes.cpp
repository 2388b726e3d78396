// Sums up a function's collectives for its callers, with the conditions under which it makes them.
#include "clang-plugin/analysis/balance/Balance.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint {

bool Balance::isOnEveryPath(llvm::function_ref<bool(const Occurrence &)> counts) const {
  std::vector<bool> always(flow_.size(), true);
  always[flow_.end()] = false;
  for (const BlockId at : backwards_)
    always[at] = llvm::any_of(occurrencesIn(at), counts) ||
                 (!flow_[at].isDeadEnd() && llvm::all_of(flow_[at].successors, [&](BlockId next) {
                   return !flow_.isKept(at, next) || always[next];
                 }));
  return always[0];
}

Assumptions Balance::conditionsOf(BlockId block, BlockId first) const {
  Assumptions assumes;
  for (const Side guard : flow_.allGuards(block, first)) {
    const Instruction &test = function_.code[siteOf(guard.branch).position];
    const bool outcome = guard.index == 0;
    if (test.has(Instruction::Dispatch))
      return Assumption::SomeTargets;
    if (test.kind == Instruction::Kind::Call || test.outcomeOfSuccess() == outcome ||
        flow_[flow_[guard.branch].successors[outcome]].onlyThrows)
      continue;
    assumes |= Assumption::ConditionalCallee;
    // As in `if (!mesh->halo) buildHalo(mesh);`
    const ValueId condition = conditions_[guard.branch];
    const PathId tested = values_[values_.subjectOf(condition)].known.entry;
    if (paths_.lastName(tested) != none && values_.outcomeIfZero(condition) == outcome)
      assumes |= Assumption::FirstUse;
  }
  return assumes;
}

Lane Balance::summarizeLane(const View &view) const {
  Lane merged{.comm = view.comm, .sequence = view.from[0].value_or(Sequence()), .waits = false};
  Assumptions least = Assumption::Truncated;
  for (const Occurrence &occurrence : occurrences_)
    if (const Lane *lane = occurrence.laneOf(view.comm))
      least = std::min(least, lane->assumes);
  const bool isCertain = isOnEveryPath([&](const Occurrence &occurrence) {
    const Lane *lane = occurrence.laneOf(view.comm);
    return lane && lane->assumes == least;
  });
  for (const Occurrence &occurrence : occurrences_) {
    const Lane *lane = occurrence.laneOf(view.comm);
    if (!lane)
      continue;
    const Block &block = flow_[occurrence.block];
    const bool endsJob = block.doomed && !flow_[0].doomed;
    const Assumptions assumes =
        lane->assumes |
        assumeIf(endsJob || block.isFailing || block.onlyThrows, Assumption::CalleeFails) |
        (isCertain ? Assumptions() : conditionsOf(occurrence.block));
    if (merged.chain == none || assumes < merged.assumes) {
      merged.assumes = assumes;
      merged.chain = lane->chain;
      merged.indexed = lane->indexed;
    }
    if (endsJob)
      continue;
    merged.kinds |= lane->kinds;
    merged.loops |= lane->loops || block.inLoop;
    merged.waits |= lane->waits;
  }
  return merged;
}

Collectives Balance::summarize() {
  constexpr std::size_t maxLanes = 6;
  Collectives result;
  result.sequence = all_.from[0].value_or(Sequence());
  result.leadingIsAll = collectLeading(0, none, result.leading);
  result.always = isOnEveryPath([](const Occurrence &call) { return call.collectives.always; });
  for (const View &view : lanes_)
    result.lanes.push_back(summarizeLane(view));
  llvm::stable_sort(result.lanes,
                    [](const Lane &a, const Lane &b) { return a.assumes < b.assumes; });
  // One lane on an unnamed communicator stands for all that are past the limit.
  if (result.lanes.size() > maxLanes) {
    result.lanes.resize(maxLanes + 1);
    result.lanes.back().comm = paths_.unnamed;
    result.lanes.back().assumes |= Assumption::Truncated;
  }
  return result;
}

} // namespace mpilint
