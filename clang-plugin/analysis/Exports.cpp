// Turns what a function leaves behind into its summary.
#include "clang-plugin/analysis/Interpreter.h"

#include "clang-plugin/analysis/Confidence.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace mpilint {

bool Interpreter::isVisible(PathId path) const {
  const Path &root = paths_[paths_[path].root];
  return root.kind != Path::Kind::Local || root.index == Function::resultLocal ||
         (memory_.isEntry(path) && paths_[path].hasDeref);
}

Outcome Interpreter::outcomeOf(ValueId id) {
  const Value &value = values_[id];
  Outcome outcome;
  outcome.known = value.known;
  outcome.number = value.number;
  outcome.pointsToMany = value.pointsToMany;
  outcome.agreement = value.agreement;
  outcome.isOneOfSeveral = value.isOneOfSeveral;
  outcome.meaning = value.meaning;
  outcome.accumulates = value.accumulates;
  if (value.known.target != none && !isVisible(value.known.target))
    outcome.known.target = none;
  if (value.known.entry != none || value.known.constant)
    return outcome;
  outcome.leaves = values_.leavesOf(id, {flow_.end()});
  if (value.picker != none && outcome.known.target != none)
    outcome.picker = values_.leavesOf(value.picker, {flow_.end()});
  // An accessor's own fields, such as a stride, place the element but do not pick it.
  const PathId self = paths_.root(Path::Kind::Local, Function::thisLocal);
  for (Leaf &leaf : outcome.picker)
    if (leaf.kind == Leaf::Kind::Entry && paths_[leaf.path].root == self)
      leaf.weight *= confidence::doubtful;
  return outcome;
}

// Such as a time step that only the first cycle takes from local data: the authors take it as
// agreed.
void Interpreter::weighReplacedEntries(float weight) {
  if (trace_.occurrences.empty())
    return;
  for (const Slot &slot : trace_.exitState) {
    if (!memory_.isEntry(slot.path) || paths_.cell(slot.path) == none)
      continue;
    const ValueId before = memory_.initial(slot.path);
    const ValueId reduction = values_.reductionIn(slot.value);
    if (reduction != none && values_[reduction].sent != none && values_[slot.value].isChoice &&
        !values_.isMadeFrom(values_[reduction].sent, before))
      values_[before].leaf.weight = weight;
  }
}

void Interpreter::exportLatch() {
  const std::vector<PathId> &latches = trace_.latches;
  if (latches.empty() || latches.front() == none || summary_->collectives.always)
    return;
  const bool guardsAll = llvm::all_of(trace_.occurrences, [&](const Occurrence &occurrence) {
    return latches.size() == trace_.occurrences.size() || !flow_[occurrence.block].guards.empty();
  });
  const bool isWritten = llvm::any_of(summary_->effects, [&](const Effect &effect) {
    return effect.path == latches.front() || paths_.isPartOf(latches.front(), effect.path);
  });
  if (!guardsAll || !isWritten || llvm::is_contained(latches, none))
    return;
  summary_->latch = latches.front();
  // If a cache is filled on only some ranks, the call that filled it is the one to report.
  const Slot *left = memory_.find(trace_.exitState, summary_->latch);
  if (!left || values_[left->value].picksConstant || values_[left->value].known.constant)
    return;
  for (PendingSink &pending : trace_.sinks)
    if (pending.sink.kind == Sink::Kind::Branch &&
        values_[subjectOf(pending.use.block)].known.entry == summary_->latch)
      pending.sink.weight *= confidence::doubtful;
}

void Interpreter::exportEffects() {
  // A caller reads what is cut here from the merged fields.
  constexpr std::size_t maxEffects = 48;
  constexpr unsigned maxFields = 3;
  constexpr unsigned maxDepth = 3;
  const State &state = trace_.exitState;
  std::vector<const Slot *> kept;
  const auto keep = [&](const Slot &slot) {
    const bool isUnchanged = values_[slot.value].known.entry == slot.path && !slot.covers();
    const bool isNear = writers_.lookup(slot.path).depth <= maxDepth ||
                        values_[slot.value].agreement != Agreement::None ||
                        paths_.groupOf(values_[slot.value].known.target);
    if (!isUnchanged && isNear && paths_[slot.path].fields <= maxFields)
      kept.push_back(&slot);
  };
  for (const Slot &slot : state)
    if (paths_.rootKind(slot.path) != Path::Kind::Fresh && isVisible(slot.path))
      keep(slot);
  const auto urgency = [&](const Slot *slot) {
    const Path &root = paths_[slot->root];
    const bool isResult = root.kind == Path::Kind::Local && root.index == Function::resultLocal;
    return std::tuple(!isResult, values_[slot->value].agreement == Agreement::None,
                      paths_[slot->path].fields, slot);
  };
  llvm::sort(kept, [&](const Slot *a, const Slot *b) { return urgency(a) < urgency(b); });
  // New objects matter only where the caller can reach them.
  llvm::SmallVector<PathId, 8> reached;
  for (std::size_t i = 0; i < kept.size() && kept.size() < maxEffects; ++i) {
    const PathId target = values_[kept[i]->value].known.target;
    if (target == none || paths_.rootKind(target) != Path::Kind::Fresh ||
        llvm::is_contained(reached, paths_[target].root))
      continue;
    const PathId root = reached.emplace_back(paths_[target].root);
    for (auto slot =
             llvm::partition_point(state, [&](const Slot &other) { return other.root < root; });
         slot != state.end() && slot->root == root; ++slot)
      keep(*slot);
  }
  kept.resize(std::min(kept.size(), maxEffects));
  // A whole comes before its parts.
  llvm::sort(kept);

  summary_->effects.reserve(kept.size());
  for (const Slot *slot : kept) {
    Effect &effect = summary_->effects.emplace_back();
    effect.path = slot->path;
    effect.value = outcomeOf(slot->value);
    effect.hasRest = slot->rest != none;
    if (effect.hasRest)
      effect.rest = slot->rest == slot->value && effect.value.known.entry == none
                        ? effect.value.leaves
                        : values_.leavesOf(slot->rest, {flow_.end()});
    effect.depth = std::min<unsigned>(writers_.lookup(slot->path).depth, maxDepth);
    const bool isResult = paths_[slot->path].kind == Path::Kind::Local;
    for (Leaves *leaves : {&effect.value.leaves, &effect.rest})
      for (Leaf &leaf : *leaves)
        leaf.weight *= leaf.isImplicit && !isResult ? solver_.distantBranch
                       : leaf.kind == Leaf::Kind::Source && !leaf.isImplicit
                           ? 1
                           : confidence::acrossCall;
    if (slot->like != none)
      effect.like = isVisible(slot->like) ? slot->like : paths_.fresh(mixHash(id_, slot->like));
    const PathId cell = paths_.cell(slot->path);
    effect.recordedNames = cell == none ? 0 : cell == paths_.ownedCell(slot->path) ? 1 : 2;
    if (paths_.rootKind(slot->path) == Path::Kind::Global)
      effect.recordedNames = 2;
  }

  // Callers need only those colours whose communicator they can get.
  constexpr std::size_t maxColours = 12;
  llvm::erase_if(summary_->colours, [&](const Colour &colour) {
    return llvm::none_of(summary_->effects, [&](const Effect &effect) {
      return paths_.groupOf(effect.value.known.target) &&
             paths_.members(effect.value.known.target) == paths_.members(colour.comm);
    });
  });
  summary_->colours.resize(std::min(summary_->colours.size(), maxColours));
}

// A logger that aborts from some level on, or an exit routine that finalises only on success.
void Interpreter::steerExits() {
  constexpr std::size_t maxLoggerLength = 64;
  const bool isExitRoutine = !summary_->returns && !trace_.occurrences.empty();
  if (!isExitRoutine && (function_.code.size() > maxLoggerLength || summary_->effects.size() > 1))
    return;
  for (BlockId at = 0; at < flow_.size(); ++at) {
    const Block &block = flow_[at];
    if (!block.isBranch() || trace_.conditions[at] == none ||
        (!isExitRoutine && flow_[block.successors[0]].doomed == flow_[block.successors[1]].doomed))
      continue;
    if (const ValueId subject = subjectOf(at); paths_.cell(values_[subject].known.entry) == none)
      steerBy(subject);
  }
}

void Interpreter::exportCollectives(Balance &balance) {
  Collectives &collectives = summary_->collectives = balance.summarize();
  if (targetCount_ == 0)
    return;
  float share = 0;
  for (const Occurrence &occurrence : trace_.occurrences)
    share += occurrence.collectives.lanes.front().weight / static_cast<float>(targetCount_);
  for (Lane &lane : collectives.lanes)
    lane.weight = std::min(lane.weight / confidence::conditionalCall, std::sqrt(share));
}

} // namespace mpilint
