// Merges states where paths meet. A value that differs by path depends on the branches that chose
// the path, and one that a loop changes depends, after the loop, on what ended it.
#include "clang-plugin/analysis/Interpreter.h"

#include "clang-plugin/analysis/Confidence.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include <bit>

namespace mpilint {

bool Interpreter::failsOnEdge(BlockId from, BlockId to) const {
  const Block &block = flow_[from];
  if (block.isFailing || !block.isBranch())
    return block.isFailing;
  const std::optional<bool> success = function_.code[block.end - 1].outcomeOfSuccess();
  return success && block.successors[*success] == to;
}

void Interpreter::send(BlockId to, State state) {
  if (to > block_)
    return trace_.arrivals[to].push_back({block_, std::move(state), failsOnEdge(block_, to)});
  if (failsOnEdge(block_, to))
    return;
  std::swap(memory_.state, state);
  closeLoop(to);
  std::swap(memory_.state, state);
}

bool Interpreter::isLive(PathId path) const {
  const Path &root = paths_[paths_[path].root];
  if (root.kind != Path::Kind::Local)
    return true;
  const Local &local = locals_[root.index];
  if (memory_.isEntry(path) && paths_[path].hasDeref)
    return true;
  // A temporary object is still used through its address for a while.
  constexpr std::uint32_t grace = 64;
  return local.lastUse >= position_ || (local.escapes && (!function_.locals[root.index].empty() ||
                                                          local.lastUse + grace >= position_));
}

// Were the state of a path that fails merged in, all that the others have stored since would depend
// on its test.
void Interpreter::mergeArrivals() {
  std::vector<Arrival> arrivals = std::move(trace_.arrivals[block_]);
  const auto isFailing = [](const Arrival &arrival) { return arrival.isFailing; };
  flow_[block_].isFailing = llvm::all_of(arrivals, isFailing);
  const auto failed = llvm::find_if(arrivals, isFailing);
  if (flow_[block_].isFailing || failed == arrivals.end())
    return mergeStates(std::move(arrivals));
  const State dropped = std::move(failed->state);
  llvm::erase_if(arrivals, isFailing);
  mergeStates(std::move(arrivals));
  // A status is then the same on all ranks, but it is no constant.
  for (Slot &slot : memory_.state)
    if (const Slot *other = paths_[slot.path].kind == Path::Kind::Local
                                ? memory_.find(dropped, slot.path)
                                : nullptr;
        other && values_[slot.value].known.constant &&
        values_[other->value].number != values_[slot.value].number)
      slot.value = values_.add(uniqueNumber(slot.path));
}

void Interpreter::mergeStates(std::vector<Arrival> arrivals) {
  trace_.firstGateOfBlock = trace_.gates.size();
  if (arrivals.size() == 1) {
    memory_.state = std::move(arrivals.front().state);
    return;
  }
  std::vector<std::uint64_t> differing;
  const State &first = arrivals.front().state;
  for (const Arrival &arrival : llvm::drop_begin(arrivals)) {
    auto a = first.begin();
    auto b = arrival.state.begin();
    while (a != first.end() || b != arrival.state.end()) {
      if (b == arrival.state.end() || (a != first.end() && a->key() < b->key())) {
        differing.push_back(a++->key());
      } else if (a == first.end() || b->key() < a->key()) {
        differing.push_back(b++->key());
      } else {
        if (!a->holdsSame(*b))
          differing.push_back(a->key());
        ++a;
        ++b;
      }
    }
  }
  llvm::sort(differing);
  differing.erase(std::unique(differing.begin(), differing.end()), differing.end());

  State merged;
  merged.reserve(first.size() + 4);
  auto same = first.begin();
  const auto keepUpTo = [&](std::uint64_t key) {
    for (; same != first.end() && same->key() <= key; ++same)
      if (same->key() != key && isLive(same->path))
        merged.push_back(*same);
  };
  for (const std::uint64_t key : differing) {
    keepUpTo(key);
    if (const auto path = static_cast<PathId>(key); isLive(path))
      merged.push_back(mergeSlots(path, arrivals));
  }
  keepUpTo(UINT64_MAX);
  memory_.state = std::move(merged);
}

Slot Interpreter::mergeSlots(PathId path, llvm::ArrayRef<Arrival> arrivals) {
  const Path step = paths_[path];
  // A variable that only some ranks have set holds garbage on the rest.
  const bool isDeclared = step.kind == Path::Kind::Local && !function_.locals[step.index].empty() &&
                          locals_[step.index].lastUse >= position_;
  Slot merged{.path = path, .root = step.root, .recordedNames = 2};
  llvm::SmallVector<std::pair<BlockId, ValueId>, 4> values;
  llvm::SmallVector<std::pair<BlockId, ValueId>, 4> rests;
  bool covers = false;
  for (const Arrival &arrival : arrivals) {
    if (!isDeclared && !memory_.exists(arrival.state, path))
      continue;
    const Slot slot = memory_.view(arrival.state, path);
    values.emplace_back(arrival.from, slot.value);
    rests.emplace_back(arrival.from, slot.rest);
    if (const Slot *own = memory_.find(arrival.state, path)) {
      merged.recordedNames = std::min(merged.recordedNames, own->recordedNames);
      covers |= own->covers();
    }
    if (merged.like == none || merged.like == path)
      merged.like = slot.like == none ? merged.like : slot.like;
  }
  const std::uint64_t number = mixHash(uniqueNumber(0x101), path);
  merged.value = mergeValues(values, number);
  if (!covers) {
    merged.like = none;
  } else if (llvm::any_of(rests, [](const auto &way) { return way.second != none; })) {
    for (auto &[from, rest] : rests)
      if (rest == none)
        rest = values_.add(0x0e57);
    const bool isFilled = llvm::all_of(llvm::zip(rests, values), [](const auto &way) {
      return std::get<0>(way).second == std::get<1>(way).second;
    });
    const bool isAgreed = values_[merged.value].agreement != Agreement::None;
    merged.rest = isFilled || isAgreed ? merged.value : mergeValues(rests, ~number);
    if (isAgreed)
      merged.like = none;
  } else if (values_[merged.value].number == number) {
    // Copies of different objects: which one it is shows in every part.
    merged.rest = values_.add(~number, values_[merged.value].inputs.back());
  }
  return merged;
}

// `if (step % 10 == 0) reduce(x)` leaves x local on the other steps.
bool Interpreter::isSchedule(BlockId earlier) const {
  constexpr BlockId maxDistance = 64;
  for (BlockId at = earlier + 1; at-- > 0 && earlier - at < maxDistance;) {
    const Block &block = flow_[at];
    if (!block.isBranch() || trace_.conditions[at] == none ||
        std::max(block.successors[0], block.successors[1]) <= earlier)
      continue;
    const Value &tested = values_[subjectOf(at)];
    return tested.op == Operator::Remainder &&
           values_[tested.inputs.front()].meaning != Meaning::Rank;
  }
  return false;
}

// Ranks that take the way without the collective hold what they gave to it, and so its result: the
// root of a broadcast does, and so does the only rank of a serial run.
ValueId Interpreter::agreedChoice(llvm::ArrayRef<std::pair<BlockId, ValueId>> ways) {
  const auto isAgreed = [&](const auto &way) {
    return values_[way.second].agreement != Agreement::None;
  };
  if (ways.size() > 8 || llvm::none_of(ways, isAgreed))
    return none;
  // An `else` lies between the end of its `then` and the join.
  const auto isAgreedOnWay = [&](const auto &way) {
    const BlockId at = values_[way.second].agreedIn;
    return isAgreed(way) && (at == way.first || (ways.size() == 2 && way == ways[1] &&
                                                 at > ways[0].first && at <= way.first));
  };
  const auto *agreed = llvm::find_if(ways, isAgreedOnWay);
  const bool isFresh = agreed != ways.end();
  if (!isFresh)
    agreed = llvm::find_if(ways, isAgreed);
  const Value &result = values_[agreed->second];
  for (const auto &[from, id] : ways) {
    const Value &other = values_[id];
    // Results from before the branch are different values, and the branch picks one.
    if (isAgreedOnWay(std::pair(from, id)))
      continue;
    if (other.number == result.number)
      continue;
    const bool isBroadcastHere = result.agreement == Agreement::Broadcast && isFresh &&
                                 from != none && !flow_[from].isBranch();
    if (!isBroadcastHere && (result.sent == none || !values_.isMadeFrom(result.sent, id)))
      return none;
    if (from != none && isSchedule(std::min(from, agreed->first)))
      return none;
  }
  return agreed->second;
}

ValueId Interpreter::mergeValues(llvm::ArrayRef<std::pair<BlockId, ValueId>> ways,
                                 std::uint64_t number) {
  llvm::SmallVector<ValueId, 4> choices;
  llvm::DenseMap<std::uint64_t, std::uint32_t> classes;
  std::vector<std::pair<BlockId, std::uint32_t>> partition;
  for (const auto &[from, value] : ways) {
    const auto [found, isNew] = classes.try_emplace(values_[value].number >> 1, choices.size());
    if (isNew)
      choices.push_back(value);
    partition.emplace_back(from, found->second);
  }
  if (choices.size() == 1)
    return choices.front();
  if (const ValueId agreed = agreedChoice(ways); agreed != none) {
    const ValueId result = values_.alias(agreed);
    values_[result].agreedIn = block_;
    return result;
  }
  // Where one way reduces, the other is often that of a serial object or run.
  if (llvm::any_of(ways, [&](const auto &way) {
        return values_[way.second].agreement == Agreement::Reduction &&
               values_[way.second].agreedIn == way.first;
      }))
    for (ValueId &choice : choices)
      choice = values_.weighted(choice, solver_.distantBranch * solver_.distantBranch);
  // An `else` that takes part in a broadcast and then sets the value most likely unpacks it.
  if (ways.size() == 2 && ways[0].first != none && !flow_[ways[0].first].isBranch() &&
      trace_.lastBroadcast != none && trace_.lastBroadcast > ways[0].first &&
      ways[1].second >= trace_.firstValues[ways[0].first + 1] &&
      !values_[ways[1].second].known.constant) {
    const ValueId unpacked = values_.oneOf(
        {ways[1].second, values_.weighted(ways[0].second, confidence::doubtful)}, none, number);
    if (const PathId target = values_[ways[1].second].known.target;
        target != none && !paths_.groupOf(target))
      values_[unpacked].known.target = target;
    return unpacked;
  }
  // A broadcast by hand: one side sends what it has, and the other receives it.
  const auto isReceived = [&](ValueId value) {
    return values_[value].isLeaf && values_[value].step.kind == Step::Kind::Received;
  };
  if (choices.size() == 2 && isReceived(choices[0]) != isReceived(choices[1]) &&
      llvm::is_contained(trace_.sentNumbers, values_[choices[isReceived(choices[0])]].number))
    return values_.weighted(values_.oneOf(choices, none, number), confidence::doubtful);
  auto gate = std::find_if(trace_.gates.begin() + trace_.firstGateOfBlock, trace_.gates.end(),
                           [&](const Gate &known) { return known.ways == partition; });
  if (gate == trace_.gates.end())
    gate = trace_.gates.insert(gate, {values_.add(number + 1), block_, std::move(partition)});
  values_[gate->value].picksConstant = true;
  const bool counts = choices.size() == 2 && (values_.growsFrom(choices[0], choices[1]) ||
                                              values_.growsFrom(choices[1], choices[0]));
  return values_.oneOf(choices, counts ? values_.counting(gate->value) : gate->value, number);
}

void Interpreter::enterLoop() {
  const Block &head = flow_[block_];
  std::vector<std::pair<PathId, bool>> writes(firstWrites_.begin() + firstWriteOf_[block_],
                                              firstWrites_.begin() +
                                                  firstWriteOf_[head.loopEnd + 1]);
  llvm::sort(writes);
  const ValueId exit = values_.add(uniqueNumber(0x100));
  values_[exit].loopBegin = block_;
  values_[exit].loopEnd = head.loopEnd;
  std::vector<Carried> &carried = trace_.carried[block_];
  std::vector<Slot> slots;
  for (std::size_t i = 0; i < writes.size(); ++i) {
    const auto [path, isWhole] = writes[i];
    const bool isDeclared =
        paths_[path].kind == Path::Kind::Local && !function_.locals[paths_[path].index].empty();
    if ((i + 1 < writes.size() && writes[i + 1].first == path) ||
        (!isDeclared && !memory_.exists(memory_.state, path)))
      continue;
    const Slot *own = memory_.find(memory_.state, path);
    Slot slot = memory_.view(memory_.state, path);
    const ValueId before = slot.value;
    slot.value = values_.oneOf(before, none, mixHash(uniqueNumber(0x100), path));
    values_[slot.value].picksConstant = false;
    values_[slot.value].start = before;
    // A loop that replaces its communicator most often halves it.
    if (paths_.groupOf(values_[before].known.target))
      values_[slot.value].known.target =
          paths_.group(Group::Kind::Subset, paths_.world, uniqueNumber(path));
    if (isWhole) {
      slot.rest = values_.mix(slot.value, slot.rest == before ? none : slot.rest);
    } else if (!own || !own->covers()) {
      slot.rest = none;
      slot.like = none;
    }
    slot.recordedNames = 0;
    carried.push_back({path, slot.value, exit});
    slots.push_back(slot);
  }
  for (const Slot &slot : slots)
    memory_.put(slot);
}

void Interpreter::closeLoop(BlockId head) {
  const auto found = trace_.carried.find(head);
  if (found == trace_.carried.end())
    return;
  for (const Carried &carried : found->second) {
    const ValueId latest = memory_.load(carried.path);
    Value &value = values_[carried.value];
    if (values_[latest].number == value.number ||
        values_[latest].number == values_[value.inputs.front()].number)
      continue;
    const bool counts = values_.growsFrom(latest, carried.value);
    value.inputs.append({counts ? values_.counting(carried.loopExit) : carried.loopExit, latest});
    value.accumulates |= counts;
    value.isOneOfSeveral |= value.known.target != values_[latest].known.target;
    // A loop of collectives over the elements of an array most likely covers them all.
    if (const Path::Kind kind = paths_[carried.path].kind;
        values_[latest].agreement != Agreement::None &&
        (kind == Path::Kind::Item || kind == Path::Kind::Deref))
      value.inputs.front() = values_.weighted(value.inputs.front(), confidence::doubtful);
    // A loop that unpacks a broadcast into new memory.
    if (paths_.rootKind(carried.path) == Path::Kind::Fresh)
      values_.inheritAgreement(carried.value, latest);
    // What the exits go on to use, where the loop is the first to set a pointer.
    if (value.known.target == none)
      value.known.target = values_[latest].known.target;
  }
}

ValueId Interpreter::decision(BlockId branch) {
  const auto [found, isNew] = decisions_.try_emplace(branch, none);
  if (isNew && trace_.conditions[branch] != none) {
    const ValueId condition = trace_.conditions[branch];
    const ValueId value = found->second = values_.add(values_[condition].number, condition);
    values_[value].leaf.weight = confidence::chosenByBranch;
    values_[value].leaf.isImplicit = true;
    values_[value].step = {Step::Kind::Chosen, {id_, flow_[branch].end - 1}};
  }
  return found->second;
}

void Interpreter::connectGates() {
  const auto addDecision = [&](ValueId to, BlockId branch) {
    const ValueId input = decision(branch);
    if (input != none && !llvm::is_contained(values_[to].inputs, input))
      values_[to].inputs.push_back(input);
  };
  const auto guardsOfEdge = [&](BlockId from, BlockId to, BlockId first) {
    llvm::SmallVector<Side, 8> sides = flow_.allGuards(from, first);
    if (flow_[from].isBranch())
      sides.insert(sides.begin(), {from, flow_[from].successors[1] == to});
    return sides;
  };
  constexpr std::size_t maxWays = 64;
  for (const Gate &gate : trace_.gates) {
    // A branch matters if its two sides can bring different values.
    llvm::MapVector<BlockId, std::array<std::uint64_t, 2>> brought;
    for (const auto &[from, choice] : llvm::ArrayRef(gate.ways).take_front(maxWays))
      if (from != none)
        for (const Side side : guardsOfEdge(from, gate.block, 0))
          brought[side.branch][side.index] |= std::uint64_t{1} << choice % 64;
    for (const auto &[branch, sides] : brought)
      if (sides[0] != 0 && sides[1] != 0 && std::popcount(sides[0] | sides[1]) > 1)
        addDecision(gate.value, branch);
  }
  for (BlockId head = 0; head < flow_.size(); ++head) {
    const auto found = trace_.carried.find(head);
    if (found == trace_.carried.end() || found->second.empty())
      continue;
    const BlockId last = flow_[head].loopEnd;
    for (BlockId at = head; at <= last; ++at)
      for (const BlockId next : flow_[at].successors)
        if (flow_.isKept(at, next) && (next < head || next > last) && !failsOnEdge(at, next))
          for (const Side side : guardsOfEdge(at, next, head))
            addDecision(found->second.front().loopExit, side.branch);
  }
  if (flow_[flow_.unwindExit()].reached) {
    const ValueId condition = values_.add(uniqueNumber(0x7));
    for (const Side side : flow_.allGuards(flow_.unwindExit()))
      addDecision(condition, side.branch);
    summary_->throwCondition = values_.leavesOf(condition, {flow_.end()});
  }
}

} // namespace mpilint
