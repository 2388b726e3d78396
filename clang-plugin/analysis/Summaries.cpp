// Applies a callee's summary at a call, mapping its paths to the caller's.
#include "clang-plugin/analysis/Interpreter.h"

#include "clang-plugin/analysis/Confidence.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace mpilint {

Reference Interpreter::mapPlace(PathId path, CallFrame &frame) {
  if (const auto found = frame.places.find(path); found != frame.places.end())
    return found->second;
  const Path step = paths_[path];
  Reference place{path};
  switch (step.kind) {
  case Path::Kind::Local:
  case Path::Kind::Fresh:
    if (step.kind == Path::Kind::Local && step.index == Function::resultLocal &&
        frame.call.has(Instruction::ReturnsObject) && frame.call.place != none)
      place = locate(frame.call.place);
    else
      place.path = paths_.fresh(uniqueNumber(path));
    break;
  case Path::Kind::Group:
    if (const Group group = *paths_.groupOf(path); group.parent != none)
      place.path = paths_.group(group.kind, mapPlace(group.parent, frame).path, uniqueNumber(path),
                                group.isOneOfMany);
    break;
  case Path::Kind::Deref: {
    const ValueId pointer = mapValue(step.parent, frame);
    const PathId target = values_[pointer].known.target;
    place = target != none && paths_[target].kind == Path::Kind::Handle ? Reference{target}
                                                                        : deref(pointer);
    break;
  }
  case Path::Kind::Field:
  case Path::Kind::Item:
  case Path::Kind::Size:
    place = mapPlace(step.parent, frame);
    place.path = paths_.child(place.path, step.kind, step.index);
    break;
  default:
    break;
  }
  // A callee may go on from the element that it is given.
  place.element = none;
  return frame.places[path] = place;
}

ValueId Interpreter::mapValue(PathId path, CallFrame &frame) {
  if (paths_[path].kind == Path::Kind::Contents)
    return memory_.contents(mapPlace(paths_[path].parent, frame));
  if (paths_[path].kind != Path::Kind::Local)
    return memory_.load(mapPlace(path, frame));
  const std::uint32_t index = paths_[path].index;
  const ValueId passed = index == Function::thisLocal
                             ? frame.object
                             : frame.argument(index - Function::firstParameter);
  return passed != none ? passed : values_.add(uniqueNumber(path));
}

PathId Interpreter::mapCommunicator(PathId comm, CallFrame &frame) {
  const PathId mapped = mapPlace(comm, frame).path;
  const bool isUntraced = paths_.rootKind(paths_.members(mapped)) == Path::Kind::Fresh;
  return canWaitOn(mapped) && !(isUntraced && isSerial(frame)) ? mapped : none;
}

ValueId Interpreter::mapLeaves(const Leaves &leaves, std::uint64_t number, CallFrame &frame) {
  llvm::SmallVector<ValueId, 8> inputs;
  for (Leaf leaf : leaves) {
    if (leaf.uniformOn != none)
      leaf.uniformOn = mapPlace(leaf.uniformOn, frame).path;
    ValueId input = none;
    if (leaf.kind == Leaf::Kind::Entry) {
      const ValueId passed = mapValue(leaf.path, frame);
      number = mixHash(number, values_[passed].number);
      if (values_[passed].known.constant)
        continue;
      input = values_.add(~values_[passed].number + 1, passed);
      values_[input].leaf = leaf;
    } else {
      if (leaf.kind == Leaf::Kind::Source && leaf.path != none) {
        leaf.path = paths_.members(mapPlace(leaf.path, frame).path);
        number = mixHash(number, leaf.path == paths_.world ? 0 : leaf.path);
      }
      if (leaf.kind == Leaf::Kind::Membership ? !mayBeSubgroup(leaf.uniformOn)
                                              : leaf.path == paths_.self)
        continue;
      input = values_.leaf(leaf, mixHash(number, inputs.size()));
    }
    inputs.push_back(input);
  }
  return values_.add(number, inputs);
}

ValueId Interpreter::mapOutcome(const Outcome &outcome, CallFrame &frame) {
  if (outcome.known.entry != none)
    return values_.alias(mapValue(outcome.known.entry, frame));
  const ValueId id = outcome.known.constant ? values_.constant(*outcome.known.constant)
                                            : mapLeaves(outcome.leaves, outcome.number, frame);
  Value &value = values_[id];
  value.meaning = outcome.meaning;
  value.accumulates = outcome.accumulates;
  value.isOneOfSeveral = outcome.isOneOfSeveral;
  if (outcome.known.target != none) {
    const Reference target = mapPlace(outcome.known.target, frame);
    value.known.target = target.path;
    value.pointsToMany = outcome.pointsToMany || target.isOneOfMany;
    value.picker = values_.mix(
        target.picker, outcome.picker.empty() ? none : mapLeaves(outcome.picker, 0x91c, frame));
    if (!outcome.known.constant)
      value.number = mixHash(value.number, target.path);
  }
  return id;
}

void Interpreter::applyEffects(const Summary &summary, CallFrame &frame) {
  // Among many targets, what each does to memory is too unlikely to be worth following.
  constexpr unsigned maxTargetsWithEffects = 4;
  const float weight = targetCount_ == 0 ? 1 : 1 / std::sqrt(static_cast<float>(targetCount_));
  const PathId resultPath = paths_.root(Path::Kind::Local, Function::resultLocal);
  ValueId result = none;
  llvm::SmallVector<std::pair<Reference, Slot>, 8> writes;
  for (const Effect &effect : summary.effects) {
    const bool isResult = effect.path == resultPath && !frame.call.has(Instruction::ReturnsObject);
    if (!isResult && targetCount_ > maxTargetsWithEffects)
      continue;
    Slot slot{.value = mapOutcome(effect.value, frame), .recordedNames = effect.recordedNames};
    Reference place = isResult ? Reference() : mapPlace(effect.path, frame);
    Value &value = values_[slot.value];
    value.step = {Step::Kind::Returned, site()};
    value.leaf.weight = weight;
    value.mayBeStale |= !isResult;
    if (effect.value.agreement != Agreement::None) {
      value.agreement = effect.value.agreement;
      value.agreedIn = block_;
      value.sent = isResult ? none : values_.mix(memory_.load(place.path), memory_.contents(place));
      for (const ValueId argument : frame.arguments)
        value.sent = values_.mix(values_.mix(value.sent, argument),
                                 values_[argument].known.target == none
                                     ? none
                                     : memory_.load(values_[argument].known.target));
    }
    if (isResult) {
      result = slot.value;
      continue;
    }
    const Writer writer{static_cast<std::uint8_t>(effect.depth + 1), effect.recordedNames};
    Writer &nearest = writers_.try_emplace(place.path, writer).first->second;
    nearest = {std::min(nearest.depth, writer.depth),
               std::min(nearest.recordedNames, writer.recordedNames)};
    if (effect.hasRest)
      slot.rest = effect.value.agreement != Agreement::None || effect.value.known.constant
                      ? slot.value
                      : mapLeaves(effect.rest, ~effect.value.number, frame);
    if (effect.like != none && effect.like != effect.path) {
      const Reference original = mapPlace(effect.like, frame);
      const Slot seen = memory_.view(memory_.state, original.path);
      slot.like = seen.like;
      slot.rest = values_.mix(slot.rest, seen.rest);
      writes.emplace_back(place, slot);
      for (const Slot &part : memory_.partsOf(original.path))
        writes.push_back(
            {{paths_.rebase(part.path, original.path, place.path), place.picker, place.isOneOfMany},
             part});
      continue;
    }
    // On some paths the callee has left the parts as they were.
    place.isOneOfMany |= effect.like != none && effect.hasRest;
    writes.emplace_back(place, slot);
  }
  for (const auto &[place, slot] : writes)
    if (values_[slot.value].agreement != Agreement::None &&
        values_[slot.value].agreedIn == block_ && slot.recordedNames == 0 &&
        slot.rest == slot.value)
      storeAgreed(place, slot);
    else
      memory_.write(place, slot);
  if (!frame.call.has(Instruction::ReturnsObject) && frame.call.place != none)
    assign(frame.call.place, result != none ? result : values_.add(uniqueNumber()));
}

void Interpreter::addOccurrence(Collectives collectives, const Instruction &call) {
  if (call.has(Instruction::Concurrent) && purpose_ == General)
    noteConcurrent(collectives, false);
  trace_.occurrences.push_back(
      {block_, position_, std::move(collectives), call.has(Instruction::Cleanup)});
}

void Interpreter::noteConcurrent(const Collectives &collectives, bool startsThread) {
  for (const Lane &lane : collectives.lanes)
    if (lane.waits && isFinalRun_ && lane.weight >= confidence::certain)
      solver_.concurrentCalls.push_back(
          {site(), lane.chain, lane.comm, lane.indexed, startsThread, flow_[block_].inLoop});
}

Collectives Interpreter::mapCollectives(const Collectives &theirs, CallFrame &frame) {
  Collectives ours;
  const TrailId called = trails_.single({Step::Kind::Called, site()});
  for (Lane lane : theirs.lanes) {
    const Reference handle = mapPlace(lane.comm, frame);
    if (mapCommunicator(lane.comm, frame) == none)
      continue;
    lane.comm = handle.path;
    lane.indexed |= handle.picker != none;
    lane.chain = trails_.join(called, lane.chain);
    auto *same =
        llvm::find_if(ours.lanes, [&](const Lane &known) { return known.comm == lane.comm; });
    if (same == ours.lanes.end()) {
      ours.lanes.push_back(lane);
      continue;
    }
    same->sequence = same->sequence.then(lane.sequence);
    same->kinds |= lane.kinds;
    same->loops |= lane.loops;
    same->waits |= lane.waits;
  }
  const bool keptAll = llvm::all_of(
      theirs.lanes, [&](const Lane &lane) { return mapCommunicator(lane.comm, frame) != none; });
  if (ours.lanes.size() == 1 && keptAll)
    ours.lanes.front().sequence =
        theirs.lanes.size() == 1 ? theirs.lanes.front().sequence : theirs.sequence;
  ours.sequence = keptAll || ours.lanes.size() != 1 ? theirs.sequence : ours.lanes.front().sequence;
  ours.always = theirs.always && keptAll;
  ours.leadingIsAll = theirs.leadingIsAll;
  for (Event event : theirs.leading) {
    event.comm = mapCommunicator(event.comm, frame);
    if (event.comm == none)
      continue;
    event.chain = trails_.join(called, event.chain);
    for (Known &argument : event.arguments)
      if (argument.entry != none)
        argument = knownArgument(mapValue(argument.entry, frame));
    ours.leading.push_back(event);
  }
  return ours;
}

void Interpreter::applyDemands(const Summary &summary, CallFrame &frame) {
  const float weight = targetCount_ == 0 ? 1 : 1 / std::sqrt(static_cast<float>(targetCount_));
  const TrailId passed =
      summary.inputs.empty() ? none : trails_.single({Step::Kind::Passed, site()});
  for (const Input &input : summary.inputs) {
    const PathId comm = input.comm == none ? none : mapCommunicator(input.comm, frame);
    if (comm != none || input.comm == none)
      trace_.demands.push_back({mapValue(input.path, frame),
                                {block_, comm},
                                input.vertex,
                                input.height + 1,
                                input.comm == none ? 1 : weight,
                                paths_.rootKind(input.path) == Path::Kind::Global ? none : passed});
  }
  for (const Forwarded &forwarded : summary.forwarded)
    if (const PathId comm = mapCommunicator(forwarded.comm, frame);
        comm != none && targetCount_ == 0)
      require(mapValue(forwarded.entry, frame), comm, forwarded.role,
              trails_.join(trails_.single({Step::Kind::Called, site()}), forwarded.chain));
  for (const Colour &colour : summary.colours) {
    const PathId comm = mapPlace(colour.comm, frame).path;
    if (colour.entry != none)
      values_.markColour(mapValue(colour.entry, frame), comm);
    else
      values_.markColourNumber(colour.number, comm);
  }
  if (targetCount_ == 0)
    for (const Belief &belief : summary.beliefs)
      believeLocal(mapValue(belief.entry, frame), belief.trail, false);
}

void Interpreter::applySummary(const Summary &summary, CallFrame &frame) {
  const PathId latch = summary.latch == none ? none : mapPlace(summary.latch, frame).path;
  if (isFinalRun_ && !(latch != none && values_[memory_.load(latch)].isLatched)) {
    if (latch != none)
      trace_.latches.push_back(values_[memory_.load(latch)].known.entry);
    applyDemands(summary, frame);
    if (!summary.collectives.lanes.empty())
      if (Collectives mapped = mapCollectives(summary.collectives, frame); !mapped.lanes.empty())
        addOccurrence(std::move(mapped), frame.call);
  }
  if (flow_[block_].end == position_ + 1 && flow_[block_].targets[1] != none)
    trace_.conditions[block_] = mapLeaves(summary.throwCondition, uniqueNumber(0x7), frame);
  applyEffects(summary, frame);
  if (latch != none) {
    const ValueId set = values_.alias(memory_.load(latch));
    values_[set].isLatched = true;
    values_[set].number = uniqueNumber(0x1a7);
    memory_.assign({latch}, set);
  }
}

} // namespace mpilint
