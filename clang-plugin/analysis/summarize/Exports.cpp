// Turns what a function leaves behind into its summary.
#include "clang-plugin/analysis/summarize/Exports.h"

#include "clang-plugin/analysis/execute/Calls.h"
#include "clang-plugin/analysis/execute/Expressions.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint::execution {
namespace {

Outcome outcomeOf(Execution &run, ValueId id) {
  const Value &value = run.values[id];
  Outcome outcome;
  outcome.known = value.known;
  outcome.number = value.number;
  outcome.pointsToMany = value.pointsToMany;
  outcome.agreement = value.agreement;
  outcome.isOneOfSeveral = value.isOneOfSeveral;
  outcome.meaning = value.meaning;
  outcome.accumulates = value.accumulates;
  outcome.isNewOrNull = value.isNewOrNull;
  outcome.mayBeNegative = value.mayBeNegative;
  if (value.known.target != none && !isVisible(run, value.known.target))
    outcome.known.target = none;
  if (value.known.entry != none || value.known.constant)
    return outcome;
  outcome.leaves = run.values.leavesOf(id, {run.flow.end()});
  if (value.picker != none && outcome.known.target != none)
    outcome.picker = run.values.leavesOf(value.picker, {run.flow.end()});
  // An accessor's own fields, such as a stride, place the element but do not pick it.
  const PathId self = run.paths.root(Path::Kind::Local, Function::thisLocal);
  llvm::erase_if(outcome.picker, [&](const Leaf &leaf) {
    return leaf.kind == Leaf::Kind::Entry && run.paths[leaf.path].root == self;
  });
  return outcome;
}

/// Marks the entry values that the function goes on to replace by the result of a reduction.
// Such as a time step that only the first cycle takes from local data: the authors take it as
// agreed.
void markReplacedEntries(Execution &run, Assumptions assumes) {
  if (run.trace.occurrences.empty())
    return;
  for (const Slot &slot : run.trace.exitState) {
    if (!run.values[slot.value].isChoice || !run.memory.isEntry(slot.path) ||
        run.paths.cell(slot.path) == none)
      continue;
    const ValueId before = run.memory.initial(slot.path);
    const ValueId reduction = run.values.reductionIn(slot.value);
    if (reduction != none && run.values[reduction].sent != none &&
        !run.values.isMadeFrom(run.values[reduction].sent, before))
      run.values[before].leaf.assumes = assumes;
  }
}

void exportLatch(Execution &run) {
  const std::vector<PathId> &latches = run.trace.latches;
  if (latches.empty() || latches.front() == none || run.summary.collectives.always)
    return;
  const bool guardsAll = llvm::all_of(run.trace.occurrences, [&](const Occurrence &occurrence) {
    return latches.size() == run.trace.occurrences.size() ||
           !run.flow[occurrence.block].guards.empty();
  });
  const bool isWritten = llvm::any_of(run.summary.effects, [&](const Effect &effect) {
    return effect.path == latches.front() || run.paths.isPartOf(latches.front(), effect.path);
  });
  if (!guardsAll || !isWritten || llvm::is_contained(latches, none))
    return;
  run.summary.latch = latches.front();
  for (Lane &lane : run.summary.collectives.lanes)
    lane.assumes |= Assumption::FirstUse;
  // If a cache is filled on only some ranks, the call that filled it is the one to report.
  const Slot *left = run.memory.find(run.trace.exitState, run.summary.latch);
  if (!left || run.values[left->value].isNewOrNull || run.values[left->value].picksConstant ||
      run.values[left->value].known.constant)
    return;
  for (PendingSink &pending : run.trace.sinks)
    if (pending.sink.kind == Sink::Kind::Branch &&
        run.values[subjectOf(run, pending.use.block)].known.entry == run.summary.latch)
      pending.sink.assumes |= Assumption::FilledCache;
}

void exportMemory(Execution &run) {
  // A caller reads what is cut here from the merged fields.
  constexpr std::size_t maxEffects = 48;
  constexpr unsigned maxFields = 3;
  constexpr unsigned maxDepth = 3;
  const State &state = run.trace.exitState;
  std::vector<const Slot *> kept;
  const auto keep = [&](const Slot &slot) {
    const bool isUnchanged = run.values[slot.value].known.entry == slot.path && !slot.covers();
    const bool isNear = run.writers.lookup(slot.path).depth <= maxDepth ||
                        run.values[slot.value].agreement != Agreement::None ||
                        run.paths.groupOf(run.values[slot.value].known.target);
    if (isUnchanged)
      return;
    if (isNear && run.paths[slot.path].fields <= maxFields)
      kept.push_back(&slot);
    else
      run.facts.cut.push_back(run.paths.lastName(slot.path));
  };
  for (const Slot &slot : state)
    if (run.paths.rootKind(slot.path) != Path::Kind::Fresh && isVisible(run, slot.path))
      keep(slot);
  const auto urgency = [&](const Slot *slot) {
    const Path &root = run.paths[slot->root];
    const bool isResult = root.kind == Path::Kind::Local && root.index == Function::resultLocal;
    return std::tuple(!isResult && run.paths.lastName(slot->path) != none,
                      !run.paths.groupOf(run.values[slot->value].known.target),
                      run.values[slot->value].agreement == Agreement::None,
                      run.paths[slot->path].fields, slot);
  };
  llvm::sort(kept, [&](const Slot *a, const Slot *b) { return urgency(a) < urgency(b); });
  // New objects matter only where the caller can reach them.
  llvm::SmallVector<PathId, 8> reached;
  for (std::size_t i = 0; i < std::min(kept.size(), maxEffects); ++i) {
    const PathId target = run.values[kept[i]->value].known.target;
    if (target == none || run.paths.rootKind(target) != Path::Kind::Fresh ||
        llvm::is_contained(reached, run.paths[target].root))
      continue;
    const PathId root = reached.emplace_back(run.paths[target].root);
    for (auto slot =
             llvm::partition_point(state, [&](const Slot &other) { return other.root < root; });
         slot != state.end() && slot->root == root; ++slot)
      keep(*slot);
  }
  if (kept.size() > maxEffects)
    llvm::stable_sort(kept, [&](const Slot *a, const Slot *b) {
      return std::pair(std::get<0>(urgency(a)), std::get<1>(urgency(a))) <
             std::pair(std::get<0>(urgency(b)), std::get<1>(urgency(b)));
    });
  for (; kept.size() > maxEffects; kept.pop_back())
    run.facts.cut.push_back(run.paths.lastName(kept.back()->path));
  // A whole comes before its parts.
  llvm::sort(kept);

  run.summary.effects.reserve(kept.size());
  for (const Slot *slot : kept) {
    Effect &effect = run.summary.effects.emplace_back();
    effect.path = slot->path;
    effect.value = outcomeOf(run, slot->value);
    const auto isState = [&](const Leaf &leaf) {
      return leaf.kind <= Leaf::Kind::Cell && run.paths.lastName(leaf.path) != none &&
             leaf.assumes.includes(Assumption::ChosenByBranch);
    };
    effect.isPossible =
        run.values[slot->value].isPossibleStore ||
        (run.paths.lastName(slot->path) != none && run.values[slot->value].isChoice &&
         llvm::any_of(effect.value.leaves, isState));
    effect.hasRest = slot->rest != none;
    if (effect.hasRest)
      effect.rest = slot->rest == slot->value && effect.value.known.entry == none
                        ? effect.value.leaves
                        : run.values.leavesOf(slot->rest, {run.flow.end()});
    effect.depth = std::min<unsigned>(run.writers.lookup(slot->path).depth, maxDepth);
    // Rounds of messages, with no collective, may be a reduction or a broadcast made by hand.
    if (run.trace.sendsInLoop && run.trace.receivesInLoop && run.trace.occurrences.empty())
      for (Leaves *leaves : {&effect.value.leaves, &effect.rest})
        for (Leaf &leaf : *leaves)
          leaf.assumes |= Assumption::AgreedByHand;
    if (slot->like != none)
      effect.like =
          isVisible(run, slot->like) ? slot->like : run.paths.fresh(run.ownNumber(slot->like));
    const PathId cell = run.paths.cell(slot->path);
    effect.recordedNames = cell == none ? 0 : cell == run.paths.ownedCell(slot->path) ? 1 : 2;
    if (run.paths.rootKind(slot->path) == Path::Kind::Global)
      effect.recordedNames = 2;
  }

  // Callers need only those colours whose communicator they can get.
  constexpr std::size_t maxColours = 12;
  llvm::erase_if(run.summary.colours, [&](const Colour &colour) {
    return llvm::none_of(run.summary.effects, [&](const Effect &effect) {
      return run.paths.groupOf(effect.value.known.target) &&
             run.paths.members(effect.value.known.target) == run.paths.members(colour.comm);
    });
  });
  run.summary.colours.resize(std::min(run.summary.colours.size(), maxColours));
}

// Were a number to tell where in the function its value is made, any edit there would change the
// summaries of all callers. Those of ranks and colours have to match across functions.
void renumberEffects(Execution &run) {
  llvm::SmallDenseMap<std::uint64_t, std::uint64_t, 16> numbers;
  for (Effect &effect : run.summary.effects) {
    std::uint64_t &number = effect.value.number;
    const std::uint64_t key = Values::keyOf(number);
    const auto isColour = [&](const Colour &colour) { return Values::keyOf(colour.number) == key; };
    if ((effect.value.meaning != Meaning::None && effect.value.meaning != Meaning::NewObject) ||
        llvm::any_of(run.summary.colours, isColour))
      continue;
    number = numbers.try_emplace(number >> 1, ~run.ownNumber(~numbers.size())).first->second;
  }
}

// A logger that aborts from some level on, or an exit routine that finalises only on success.
void steerExits(Execution &run) {
  constexpr std::size_t maxLoggerLength = 64;
  const bool isExitRoutine = !run.summary.returns && !run.trace.occurrences.empty();
  if (!isExitRoutine &&
      (run.function.code.size() > maxLoggerLength || run.summary.effects.size() > 1))
    return;
  for (BlockId at = 0; at < run.flow.size(); ++at) {
    const Block &block = run.flow[at];
    if (!block.isBranch() || run.trace.conditions[at] == none ||
        (!isExitRoutine &&
         run.flow[block.successors[0]].doomed == run.flow[block.successors[1]].doomed))
      continue;
    if (const ValueId subject = subjectOf(run, at);
        run.paths.cell(run.values[subject].known.entry) == none)
      steerBy(run, subject);
  }
}

} // namespace

bool isVisible(const Execution &run, PathId path) {
  const Path &root = run.paths[run.paths[path].root];
  return root.kind != Path::Kind::Local || root.index == Function::resultLocal ||
         (run.memory.isEntry(path) && run.paths[path].hasDeref);
}

void exportCollectives(Execution &run, Balance &balance) {
  run.summary.collectives = balance.summarize();
  for (Lane &lane : run.summary.collectives.lanes)
    lane.assumes |= assumeIf(run.prepared.isSerial(run.id), Assumption::MaybeSerial);
  exportLatch(run);

  // A routine that reduces in only some of its modes may be given a common value in the others.
  for (const auto &[block, belief] : run.trace.beliefs)
    if (balance.conditionsOf(block).empty() &&
        llvm::none_of(run.summary.beliefs, [&](const Belief &known) {
          return known.entry == belief.entry && known.operation == belief.operation;
        }))
      run.summary.beliefs.push_back(belief);
}

void exportEffects(Execution &run) {
  markReplacedEntries(run, Assumption::AgreedByHand);
  exportMemory(run);
  markReplacedEntries(run, {});
  renumberEffects(run);
  steerExits(run);
}

} // namespace mpilint::execution
