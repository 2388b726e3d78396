// Applies a callee's summary at a call, mapping its paths to the caller's.
#include "clang-plugin/analysis/execute/CalleeSummaries.h"

#include "clang-plugin/analysis/execute/Communicators.h"
#include "clang-plugin/analysis/execute/Expressions.h"
#include "clang-plugin/analysis/execute/MpiCalls.h"

#include "clang-plugin/analysis/facts/Policy.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint::execution {
namespace {

/// `none` for a communicator on which no rank can wait for another.
PathId mapCommunicator(Execution &run, PathId comm, CallFrame &frame) {
  const PathId mapped = mapPlace(run, comm, frame).path;
  const bool isUntraced = run.paths.rootKind(run.paths.members(mapped)) == Path::Kind::Fresh;
  return canWaitOn(run, mapped) && !(isUntraced && isSerial(run, frame)) ? mapped : none;
}

ValueId mapLeaves(Execution &run, const Leaves &leaves, std::uint64_t number, CallFrame &frame) {
  llvm::SmallVector<ValueId, 8> inputs;
  for (Leaf leaf : leaves) {
    if (leaf.uniformOn != none)
      leaf.uniformOn = mapPlace(run, leaf.uniformOn, frame).path;

    ValueId input = none;
    if (leaf.kind == Leaf::Kind::Entry) {
      const ValueId passed = mapValue(run, leaf.path, frame);
      number = mixHash(number, run.values[passed].number);
      if (run.values[passed].known.constant)
        continue;
      input = run.values.add(~run.values[passed].number + 1, passed);
      run.values[input].leaf = leaf;
    } else {
      if (leaf.kind == Leaf::Kind::Source && leaf.path != none) {
        leaf.path = run.paths.members(mapPlace(run, leaf.path, frame).path);
        number = mixHash(number, run.paths.hashOf(leaf.path));
      }
      if (leaf.kind == Leaf::Kind::Membership ? !mayBeSubgroup(run, leaf.uniformOn)
                                              : leaf.path == run.paths.self)
        continue;
      input = run.values.leaf(leaf, mixHash(number, inputs.size()));
    }
    inputs.push_back(input);
  }
  return run.values.add(number, inputs);
}

ValueId mapOutcome(Execution &run, const Outcome &outcome, CallFrame &frame) {
  if (outcome.known.entry != none)
    return run.values.alias(mapValue(run, outcome.known.entry, frame));
  const ValueId id = outcome.known.constant ? run.values.constant(*outcome.known.constant)
                                            : mapLeaves(run, outcome.leaves, outcome.number, frame);
  Value &value = run.values[id];
  value.meaning = outcome.meaning;
  value.accumulates = outcome.accumulates;
  value.isNewOrNull = outcome.isNewOrNull;
  value.mayBeNegative = outcome.mayBeNegative;
  value.isOneOfSeveral = outcome.isOneOfSeveral;
  if (outcome.known.target != none) {
    const Reference target = mapPlace(run, outcome.known.target, frame);
    value.known.target = target.path;
    value.pointsToMany = outcome.pointsToMany || target.isOneOfMany;
    value.picker = run.values.mix(
        target.picker,
        outcome.picker.empty() ? none : mapLeaves(run, outcome.picker, 0x91c, frame));
    if (!outcome.known.constant)
      value.number = mixHash(value.number, run.paths.hashOf(target.path));
  }
  return id;
}

void applyEffects(Execution &run, const Summary &summary, CallFrame &frame) {
  const PathId resultPath = run.paths.root(Path::Kind::Local, Function::resultLocal);
  ValueId result = none;
  llvm::SmallVector<std::pair<Reference, Slot>, 8> writes;
  for (const Effect &effect : summary.effects) {
    const bool isResult = effect.path == resultPath && !frame.call.has(Instruction::ReturnsObject);
    // What one of several targets does to fields is seen through their cells.
    if (run.isDispatcher && (run.paths.lastName(effect.path) != none ||
                             run.paths.rootKind(effect.path) == Path::Kind::Fresh)) {
      run.facts.cut.push_back(run.paths.lastName(effect.path));
      continue;
    }
    Slot slot{.value = mapOutcome(run, effect.value, frame), .recordedNames = effect.recordedNames};
    Reference place = isResult ? Reference() : mapPlace(run, effect.path, frame);
    Value &value = run.values[slot.value];
    value.step = {Step::Kind::Returned, run.site()};

    value.mayBeStale |= !isResult;
    value.isPossibleStore = effect.isPossible;
    if (effect.value.agreement != Agreement::None) {
      value.agreement = effect.value.agreement;
      value.agreedIn = run.block;
      value.sent =
          isResult ? none : run.values.mix(run.memory.load(place.path), run.memory.contents(place));
      for (const ValueId argument : frame.arguments)
        value.sent = run.values.mix(run.values.mix(value.sent, argument),
                                    run.values[argument].known.target == none
                                        ? none
                                        : run.memory.load(run.values[argument].known.target));
    }
    if (isResult) {
      result = slot.value;
      continue;
    }
    const Execution::Writer writer{static_cast<std::uint8_t>(effect.depth + 1),
                                   effect.recordedNames};
    Execution::Writer &nearest = run.writers.try_emplace(place.path, writer).first->second;
    nearest = {std::min(nearest.depth, writer.depth),
               std::min(nearest.recordedNames, writer.recordedNames)};
    if (effect.hasRest)
      slot.rest = effect.value.agreement != Agreement::None || effect.value.known.constant
                      ? slot.value
                      : mapLeaves(run, effect.rest, ~effect.value.number, frame);
    if (effect.like != none && effect.like != effect.path) {
      const Reference original = mapPlace(run, effect.like, frame);
      const Slot seen = run.memory.view(run.memory.state, original.path);
      slot.like = seen.like;
      slot.rest = run.values.mix(slot.rest, seen.rest);
      writes.emplace_back(place, slot);
      for (const Slot &part : run.memory.partsOf(original.path))
        writes.push_back({{run.paths.rebase(part.path, original.path, place.path), place.picker,
                           place.isOneOfMany},
                          part});
      continue;
    }
    // On some paths the callee has left the parts as they were.
    place.isOneOfMany |= effect.like != none && effect.hasRest && value.meaning == Meaning::None;
    writes.emplace_back(place, slot);
  }
  for (const auto &[place, slot] : writes)
    if (run.values[slot.value].agreement != Agreement::None &&
        run.values[slot.value].agreedIn == run.block && slot.recordedNames == 0 &&
        slot.rest == slot.value)
      storeAgreed(run, place, slot);
    else
      run.memory.write(place, slot);
  if (!frame.call.has(Instruction::ReturnsObject) && frame.call.place != none)
    assign(run, frame.call.place, result != none ? result : run.values.add(run.uniqueNumber()));
}

void applyDemands(Execution &run, const Summary &summary, CallFrame &frame) {
  const TrailId passed =
      summary.inputs.empty() ? none : run.trails.single({Step::Kind::Passed, run.site()});
  for (const Input &input : summary.inputs)
    if (const PathId comm = mapCommunicator(run, input.comm, frame); comm != none)
      run.trace.demands.push_back(
          {mapValue(run, input.path, frame),
           {run.block, comm},
           summary.id,
           input,
           run.paths.cell(input.path) == none || run.paths[input.path].kind == Path::Kind::Contents
               ? none
               : mapPlace(run, input.path, frame).path,
           input.height + 1,
           frame.assumes | assumeIf(run.isDispatcher && run.paths.cell(input.path) == none,
                                    Assumption::SomeTargets),
           run.paths.rootKind(input.path) == Path::Kind::Global ? none : passed});
  for (const Forwarded &forwarded : summary.forwarded)
    if (const PathId comm = mapCommunicator(run, forwarded.comm, frame);
        comm != none && !run.isDispatcher)
      require(run, mapValue(run, forwarded.entry, frame), comm, forwarded.role,
              run.trails.join(run.trails.single({Step::Kind::Called, run.site()}), forwarded.chain),
              forwarded.assumes | frame.assumes);
  for (const Colour &colour : summary.colours) {
    const PathId comm = mapPlace(run, colour.comm, frame).path;
    if (colour.entry != none)
      run.values.markColour(mapValue(run, colour.entry, frame), comm);
    else
      run.values.markColourNumber(colour.number, comm);
  }
  if (run.isDispatcher || isSerial(run, frame))
    return;
  for (const PathId extent : summary.extents)
    run.trace.extents.push_back(mapValue(run, extent, frame));
  for (Belief belief : summary.beliefs) {
    if (belief.operation && belief.operation->entry != none)
      belief.operation = knownArgument(run, mapValue(run, belief.operation->entry, frame));
    believeLocal(run, mapValue(run, belief.entry, frame), belief.operation, belief.trail, false);
  }
}

} // namespace

Reference mapPlace(Execution &run, PathId path, CallFrame &frame) {
  if (const auto found = frame.places.find(path); found != frame.places.end())
    return found->second;
  const Path step = run.paths[path];
  Reference place{path};
  switch (step.kind) {
  case Path::Kind::Local:
  case Path::Kind::Fresh:
    if (step.kind == Path::Kind::Local && step.index == Function::resultLocal &&
        frame.call.has(Instruction::ReturnsObject) && frame.call.place != none)
      place = locate(run, frame.call.place);
    else if (path != run.paths.unnamed)
      place.path = run.paths.fresh(run.uniqueNumber(path));
    break;
  case Path::Kind::Group:
    if (const Group group = *run.paths.groupOf(path); group.parent != none)
      place.path = run.paths.group(group.kind, mapPlace(run, group.parent, frame).path,
                                   run.uniqueNumber(path), group.isOneOfMany);
    break;
  case Path::Kind::Deref: {
    const ValueId pointer = mapValue(run, step.parent, frame);
    const PathId target = run.values[pointer].known.target;
    place = target != none && run.paths[target].kind == Path::Kind::Handle ? Reference{target}
                                                                           : deref(run, pointer);
    break;
  }
  case Path::Kind::Field:
  case Path::Kind::Item:
  case Path::Kind::Size:
    place = mapPlace(run, step.parent, frame);
    place.path = run.paths.child(place.path, step.kind, step.index);
    break;
  default:
    break;
  }
  // A callee may go on from the element that it is given.
  place.element = none;
  return frame.places[path] = place;
}

ValueId mapValue(Execution &run, PathId path, CallFrame &frame) {
  if (run.paths[path].kind == Path::Kind::Contents)
    return run.memory.contents(mapPlace(run, run.paths[path].parent, frame));
  if (run.paths[path].kind != Path::Kind::Local)
    return run.memory.load(mapPlace(run, path, frame));
  const std::uint32_t index = run.paths[path].index;
  const ValueId passed = index == Function::thisLocal
                             ? frame.object
                             : frame.argument(index - Function::firstParameter);
  return passed != none ? passed : run.values.add(run.uniqueNumber(path));
}

void addOccurrence(Execution &run, Collectives collectives, const Instruction &call) {
  if (call.has(Instruction::Concurrent) && run.purpose == Purpose::General)
    noteConcurrent(run, collectives, false);
  run.trace.occurrences.push_back(
      {run.block, run.position, std::move(collectives), call.has(Instruction::Cleanup)});
}

void noteConcurrent(Execution &run, const Collectives &collectives, bool startsThread) {
  for (const Lane &lane : collectives.lanes)
    if (lane.waits && run.isFinalRun && !isDoubtful(lane.assumes))
      run.facts.concurrentCalls.push_back({run.site(), lane.chain, lane.comm, lane.indexed,
                                           startsThread, run.flow[run.block].inLoop});
}

Collectives mapCollectives(Execution &run, const Collectives &theirs, CallFrame &frame) {
  Collectives ours;
  const TrailId called = run.trails.single({Step::Kind::Called, run.site()});
  for (Lane lane : theirs.lanes) {
    const Reference handle = mapPlace(run, lane.comm, frame);
    if (mapCommunicator(run, lane.comm, frame) == none)
      continue;
    if (lane.assumes.includes(Assumption::UnknownFile) && !run.memory.isEntry(handle.path)) {
      if (!run.paths.groupOf(handle.path))
        continue;
      lane.assumes = lane.assumes.without(Assumption::UnknownFile);
    }
    if (lane.assumes.hasAnyOf({Assumption::ConditionalCallee, Assumption::SomeTargets}))
      lane.assumes |= frame.assumes;
    lane.comm = handle.path;
    lane.indexed |= handle.picker != none;
    lane.chain = run.trails.join(called, lane.chain);
    auto *same =
        llvm::find_if(ours.lanes, [&](const Lane &known) { return known.comm == lane.comm; });
    if (same == ours.lanes.end())
      ours.lanes.push_back(lane);
    else
      same->absorb(lane);
  }

  const bool keptAll = llvm::all_of(theirs.lanes, [&](const Lane &lane) {
    return mapCommunicator(run, lane.comm, frame) != none;
  });
  if (ours.lanes.size() == 1 && keptAll)
    ours.lanes.front().sequence =
        theirs.lanes.size() == 1 ? theirs.lanes.front().sequence : theirs.sequence;
  ours.sequence = keptAll || ours.lanes.size() != 1 ? theirs.sequence : ours.lanes.front().sequence;
  ours.always = theirs.always && keptAll;
  ours.leadingIsAll = theirs.leadingIsAll;
  for (Event event : theirs.leading) {
    event.comm = mapCommunicator(run, event.comm, frame);
    if (event.comm == none)
      continue;
    event.chain = run.trails.join(called, event.chain);
    for (Known &argument : event.arguments)
      if (argument.entry != none)
        argument = knownArgument(run, mapValue(run, argument.entry, frame));
    ours.leading.push_back(event);
  }
  return ours;
}

void applySummary(Execution &run, const Summary &summary, CallFrame &frame) {
  const PathId latch = summary.latch == none ? none : mapPlace(run, summary.latch, frame).path;
  if (run.isFinalRun && !(latch != none && run.values[run.memory.load(latch)].isLatched)) {
    if (latch != none)
      run.trace.latches.push_back(run.values[run.memory.load(latch)].known.entry);
    applyDemands(run, summary, frame);
    if (!summary.collectives.lanes.empty())
      if (Collectives mapped = mapCollectives(run, summary.collectives, frame);
          !mapped.lanes.empty())
        addOccurrence(run, std::move(mapped), frame.call);
  }
  if (run.flow[run.block].end == run.position + 1 && run.flow[run.block].targets[1] != none)
    run.trace.conditions[run.block] =
        mapLeaves(run, summary.throwCondition, run.uniqueNumber(0x7), frame);
  applyEffects(run, summary, frame);
  if (latch != none) {
    const ValueId set = run.values.alias(run.memory.load(latch));
    run.values[set].isLatched = true;
    run.values[set].number = run.uniqueNumber(0x1a7);
    run.memory.assign({latch}, set);
  }
}

} // namespace mpilint::execution
