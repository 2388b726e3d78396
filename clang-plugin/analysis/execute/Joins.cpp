// Merges states where paths meet. A value that differs by path depends on the branches that chose
// the path, and one that a loop changes depends, after the loop, on what ended it.
#include "clang-plugin/analysis/execute/Joins.h"

#include "clang-plugin/analysis/execute/Expressions.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include <bit>

namespace mpilint::execution {
namespace {

bool failsOnEdge(const Execution &run, BlockId from, BlockId to) {
  const Block &block = run.flow[from];
  if (block.isFailing || !block.isBranch())
    return block.isFailing;
  const std::optional<bool> success = run.function.code[block.end - 1].outcomeOfSuccess();
  return success && block.successors[*success] == to;
}

// A lazy allocation, or a cache, marks far more memory than it truly changes.
ValueId chooserAt(Execution &run, ValueId branches, PathId path, llvm::ArrayRef<ValueId> choices,
                  bool counts) {
  const bool isPossible =
      llvm::any_of(choices, [&](ValueId choice) { return run.values[choice].isPossibleStore; });
  if (counts && !isPossible)
    return run.values.counting(branches);
  const auto isConstant = [&](ValueId choice) { return run.values.isAmongConstants(choice); };
  const bool isUpdate = choices.size() == 2 && (run.values.isUpdateOf(choices[0], choices[1]) ||
                                                run.values.isUpdateOf(choices[1], choices[0]));
  const Assumptions assumes =
      assumeIf(run.paths.lastName(path) != none,
               isPossible ? Assumption::PossibleStore : Assumption::StoredUnderBranch) |
      assumeIf(!isUpdate && !llvm::all_of(choices, isConstant), Assumption::UnknownChange);
  return assumes.empty() ? branches : run.values.assuming(branches, assumes);
}

/// Whether each pass of a loop with these variables stores to another element.
bool isSwept(const Execution &run, PathId path, llvm::ArrayRef<Carried> variables) {
  return !run.trace.sweeps.empty() && llvm::any_of(variables, [&](const Carried &counter) {
    return run.trace.sweeps.contains({path, run.values[counter.value].number >> 1});
  });
}

void closeLoop(Execution &run, BlockId head) {
  const auto found = run.trace.carried.find(head);
  if (found == run.trace.carried.end())
    return;
  for (const Carried &carried : found->second) {
    const ValueId latest = run.memory.load(carried.path);
    Value &value = run.values[carried.value];
    if (run.values[latest].number == value.number ||
        run.values[latest].number == run.values[value.inputs.front()].number)
      continue;
    const bool counts = run.values.growsFrom(latest, carried.value);
    const llvm::SmallVector<ValueId, 2> choices{latest, carried.value};
    if (!isSwept(run, carried.path, found->second))
      value.inputs.push_back(chooserAt(
          run, carried.loopExit, carried.path,
          llvm::ArrayRef(choices).take_front(run.values.isAmongConstants(latest) ? 1 : 2), counts));
    value.inputs.push_back(latest);
    run.values.updateAdvance(carried.value);
    value.accumulates |= counts;
    value.isPossibleStore |= run.values[latest].isPossibleStore;
    value.isOneOfSeveral |= value.known.target != run.values[latest].known.target;
    // A loop of collectives over the elements of an array most likely covers them all.
    if (const Path::Kind kind = run.paths[carried.path].kind;
        run.values[latest].agreement != Agreement::None &&
        (kind == Path::Kind::Item || kind == Path::Kind::Deref || kind == Path::Kind::Fresh))
      value.inputs.front() = run.values.assuming(value.inputs.front(), Assumption::AgreedByHand);
    // A loop that unpacks a broadcast into new memory.
    if (run.paths.rootKind(carried.path) == Path::Kind::Fresh)
      run.values.inheritAgreement(carried.value, latest);
    // What the exits go on to use, where the loop is the first to set a pointer.
    if (value.known.target == none)
      value.known.target = run.values[latest].known.target;
  }
}

bool isLive(const Execution &run, PathId path) {
  const Path &root = run.paths[run.paths[path].root];
  if (root.kind != Path::Kind::Local)
    return true;
  const Execution::Local &local = run.locals[root.index];
  if (run.memory.isEntry(path) && run.paths[path].hasDeref)
    return true;
  // A temporary object is still used through its address for a while.
  constexpr std::uint32_t grace = 64;
  return local.lastUse >= run.position ||
         (local.escapes &&
          (!run.function.locals[root.index].empty() || local.lastUse + grace >= run.position));
}

/// Whether the branch that this block ends, or is an arm of, tests a remainder.
/// `if (step % 10 == 0) reduce(x)` leaves x local on the other steps.
bool isSchedule(const Execution &run, BlockId earlier) {
  constexpr BlockId maxDistance = 64;
  for (BlockId at = earlier + 1; at-- > 0 && earlier - at < maxDistance;) {
    const Block &block = run.flow[at];
    if (!block.isBranch() || run.trace.conditions[at] == none ||
        std::max(block.successors[0], block.successors[1]) <= earlier)
      continue;
    const Value &tested = run.values[subjectOf(run, at)];
    return tested.op == Operator::Remainder &&
           run.values[tested.inputs.front()].meaning != Meaning::Rank;
  }
  return false;
}

// Ranks that take the way without the collective hold what they gave to it, and so its result: the
// root of a broadcast does, and so does the only rank of a serial run.
ValueId agreedChoice(Execution &run, llvm::ArrayRef<std::pair<BlockId, ValueId>> ways) {
  const auto isAgreed = [&](const auto &way) {
    return run.values[way.second].agreement != Agreement::None;
  };
  if (ways.size() > 8 || llvm::none_of(ways, isAgreed))
    return none;
  // An `else` lies between the end of its `then` and the join.
  const auto isAgreedOnWay = [&](const auto &way) {
    const BlockId at = run.values[way.second].agreedIn;
    return isAgreed(way) && (at == way.first || (ways.size() == 2 && way == ways[1] &&
                                                 at > ways[0].first && at <= way.first));
  };
  const auto *agreed = llvm::find_if(ways, isAgreedOnWay);
  const bool isFresh = agreed != ways.end();
  if (!isFresh)
    agreed = llvm::find_if(ways, isAgreed);
  const Value &result = run.values[agreed->second];
  for (const auto &[from, id] : ways) {
    const Value &other = run.values[id];
    // Results from before the branch are different values, and the branch picks one.
    if (isAgreedOnWay(std::pair(from, id)))
      continue;
    if (other.number == result.number)
      continue;
    const bool isBroadcastHere = result.agreement == Agreement::Broadcast && isFresh &&
                                 from != none && !run.flow[from].isBranch();
    if (!isBroadcastHere && (result.sent == none || !run.values.isMadeFrom(result.sent, id)))
      return none;
    if (from != none && isSchedule(run, std::min(from, agreed->first)))
      return none;
  }
  return agreed->second;
}

ValueId gateFor(Execution &run, std::vector<std::pair<BlockId, std::uint32_t>> ways,
                std::uint64_t number) {
  auto gate =
      std::find_if(run.trace.gates.begin() + run.trace.firstGateOfBlock, run.trace.gates.end(),
                   [&](const Gate &known) { return known.ways == ways; });
  if (gate == run.trace.gates.end())
    gate = run.trace.gates.insert(gate, {run.values.add(number + 1), run.block, std::move(ways)});
  run.values[gate->value].picksConstant = true;
  return gate->value;
}

ValueId mergeValues(Execution &run, llvm::ArrayRef<std::pair<BlockId, ValueId>> ways,
                    std::uint64_t number, PathId path) {
  llvm::SmallVector<ValueId, 4> choices;
  llvm::DenseMap<std::uint64_t, std::uint32_t> classes;
  std::vector<std::pair<BlockId, std::uint32_t>> partition;
  for (const auto &[from, value] : ways) {
    const auto [found, isNew] = classes.try_emplace(run.values[value].number >> 1, choices.size());
    if (isNew)
      choices.push_back(value);
    partition.emplace_back(from, found->second);
  }
  if (choices.size() == 1)
    return choices.front();
  if (const ValueId agreed = agreedChoice(run, ways); agreed != none) {
    const ValueId result = run.values.alias(agreed);
    run.values[result].agreedIn = run.block;
    return result;
  }
  // Where one way reduces, the other is often that of a serial object or run.
  if (llvm::any_of(ways, [&](const auto &way) {
        return run.values[way.second].agreement == Agreement::Reduction &&
               run.values[way.second].agreedIn == way.first && !isSchedule(run, way.first);
      }))
    for (ValueId &choice : choices)
      if (run.values[choice].agreement == Agreement::None)
        choice = run.values.assuming(choice, Assumption::AgreedByHand);
  if (run.isDispatcher)
    for (ValueId &choice : choices)
      choice = run.values.assuming(choice, Assumption::OneTarget);
  // An `else` that takes part in a broadcast and then sets the value most likely unpacks it.
  if (ways.size() == 2 && ways[0].first != none && !run.flow[ways[0].first].isBranch() &&
      run.trace.lastBroadcast != none && run.trace.lastBroadcast > ways[0].first &&
      ways[1].second >= run.trace.firstValues[ways[0].first + 1] &&
      !run.values[ways[1].second].known.constant) {
    const ValueId unpacked = run.values.oneOf(
        {ways[1].second, run.values.assuming(ways[0].second, Assumption::AgreedByHand)}, none,
        number);
    if (const PathId target = run.values[ways[1].second].known.target;
        target != none && !run.paths.groupOf(target))
      run.values[unpacked].known.target = target;
    return unpacked;
  }
  // A broadcast by hand: one side sends what it has, and the other receives it.
  const auto isReceived = [&](ValueId value) {
    return run.values[value].isLeaf && run.values[value].step.kind == Step::Kind::Received;
  };
  if (choices.size() == 2 && isReceived(choices[0]) != isReceived(choices[1]) &&
      llvm::is_contained(run.trace.sentNumbers, run.values[choices[isReceived(choices[0])]].number))
    return run.values.assuming(run.values.oneOf(choices, none, number), Assumption::AgreedByHand);
  // Nothing runs after `main`, so it does not matter by which way that has returned.
  if (run.block == run.flow.returnExit() && run.prepared.program.isMain(run.id))
    return run.values.oneOf(choices, none, number);
  const ValueId gate = gateFor(run, std::move(partition), number);
  const bool counts = run.flow[run.block].inLoop && choices.size() == 2 &&
                      (run.values.growsFrom(choices[0], choices[1]) ||
                       run.values.growsFrom(choices[1], choices[0]));
  const ValueId merged =
      run.values.oneOf(choices, chooserAt(run, gate, path, choices, counts), number);
  run.values[merged].alternatives = choices.size();
  return merged;
}

/// Whether the way from `from` is taken only where the pointer that leads to `path` is null.
bool isBehindNull(const Execution &run, BlockId from, PathId path) {
  if (from == none || !run.flow[from].isBranch() || run.trace.conditions[from] == none)
    return false;
  const std::optional<bool> ifNull = run.values.outcomeIfZero(run.trace.conditions[from]);
  const PathId pointer = run.values[subjectOf(run, from)].known.entry;
  return ifNull && run.flow[from].successors[*ifNull] != run.block && pointer != none &&
         run.paths[path].kind == Path::Kind::Deref && run.paths[path].parent == pointer;
}

Slot mergeSlots(Execution &run, PathId path, llvm::ArrayRef<Arrival> arrivals) {
  const Path step = run.paths[path];
  // A variable that only some ranks have set holds garbage on the rest.
  const bool isDeclared = step.kind == Path::Kind::Local &&
                          !run.function.locals[step.index].empty() &&
                          run.locals[step.index].lastUse >= run.position;
  Slot merged{.path = path, .root = step.root, .recordedNames = 2};
  llvm::SmallVector<std::pair<BlockId, ValueId>, 4> values;
  llvm::SmallVector<std::pair<BlockId, ValueId>, 4> rests;
  bool covers = false;
  // `if (out) *out = x` leaves nothing of the old value for a caller to read.
  const auto lacksPath = [&](const Arrival &arrival) {
    return isBehindNull(run, arrival.from, path);
  };
  const bool someHavePath = !llvm::all_of(arrivals, lacksPath);
  for (const Arrival &arrival : arrivals) {
    if ((!isDeclared && !run.memory.exists(arrival.state, path)) ||
        (someHavePath && lacksPath(arrival)))
      continue;
    const Slot slot = run.memory.view(arrival.state, path);
    values.emplace_back(arrival.from, slot.value);
    rests.emplace_back(arrival.from, slot.rest);
    if (const Slot *own = run.memory.find(arrival.state, path)) {
      merged.recordedNames = std::min(merged.recordedNames, own->recordedNames);
      covers |= own->covers();
    }
    if (merged.like == none || merged.like == path)
      merged.like = slot.like == none ? merged.like : slot.like;
  }
  const std::uint64_t number = mixHash(run.uniqueNumber(0x101), path);
  merged.value = mergeValues(run, values, number, path);
  if (!covers) {
    merged.like = none;
  } else if (llvm::any_of(rests, [](const auto &way) { return way.second != none; })) {
    for (auto &[from, rest] : rests)
      if (rest == none)
        rest = run.values.add(0x0e57);
    const bool isFilled = llvm::all_of(llvm::zip(rests, values), [](const auto &way) {
      return std::get<0>(way).second == std::get<1>(way).second;
    });
    const bool isAgreed = run.values[merged.value].agreement != Agreement::None;
    merged.rest = isFilled || isAgreed ? merged.value : mergeValues(run, rests, ~number, path);
    if (isAgreed)
      merged.like = none;
  } else if (run.values[merged.value].number == number) {
    // Copies of different objects: which one it is shows in every part.
    merged.rest = run.values.add(~number, run.values[merged.value].inputs.back());
  }
  return merged;
}

void mergeStates(Execution &run, std::vector<Arrival> arrivals) {
  run.trace.firstGateOfBlock = run.trace.gates.size();
  if (arrivals.size() == 1) {
    run.memory.state = std::move(arrivals.front().state);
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
      if (same->key() != key && isLive(run, same->path))
        merged.push_back(*same);
  };
  for (const std::uint64_t key : differing) {
    keepUpTo(key);
    if (const auto path = static_cast<PathId>(key); isLive(run, path))
      merged.push_back(mergeSlots(run, path, arrivals));
  }
  keepUpTo(UINT64_MAX);
  run.memory.state = std::move(merged);
}

ValueId decision(Execution &run, BlockId branch) {
  const auto [found, isNew] = run.decisions.try_emplace(branch, none);
  if (isNew && run.trace.conditions[branch] != none) {
    const ValueId condition = run.trace.conditions[branch];
    const ValueId value = found->second = run.values.add(run.values[condition].number, condition);
    // Shares are data like any other, whereas `if (rank == 0)` picks a role.
    if (!run.values.dealsOutShares(condition))
      run.values[value].leaf.assumes =
          assumeIf(!run.values[condition].dependsOnRankAlone(), Assumption::LocalBranch) |
          Assumption::ChosenByBranch;
    run.values[value].step = {Step::Kind::Chosen, {run.id, run.flow[branch].end - 1}};
  }
  return found->second;
}

/// Of a gate: how many of them count.
constexpr std::size_t maxWays = 64;

void addDecision(Execution &run, ValueId to, BlockId branch, Assumptions assumes = {}) {
  const ValueId input = decision(run, branch);
  if (input != none && !llvm::is_contained(run.values[to].inputs, input))
    run.values[to].inputs.push_back(assumes.empty() ? input : run.values.assuming(input, assumes));
}

llvm::SmallVector<Side, 8> guardsOfEdge(const Execution &run, BlockId from, BlockId to,
                                        BlockId first) {
  llvm::SmallVector<Side, 8> sides = run.flow.allGuards(from, first);
  if (run.flow[from].isBranch())
    sides.insert(sides.begin(), {from, run.flow[from].successors[1] == to});
  return sides;
}

/// A digest of the values that come from one side of a branch, each with the later tests that lead
/// to it there.
std::uint64_t casesOf(const Execution &run, const Gate &gate, Side outer) {
  std::uint64_t cases = 0;
  for (const auto &[from, choice] : llvm::ArrayRef(gate.ways).take_front(maxWays)) {
    const auto sides = from == none ? llvm::SmallVector<Side, 8>()
                                    : guardsOfEdge(run, from, gate.block, outer.branch);
    if (!llvm::is_contained(sides, outer))
      continue;
    std::uint64_t outcomes = 0;
    for (const Side side : sides)
      if (llvm::is_contained(run.flow.allGuards(side.branch, outer.branch), outer)) {
        const ValueId test = run.trace.conditions[side.branch];
        const std::uint64_t number = test == none ? side.branch : run.values[test].number;
        outcomes += mixHash(side.index == 0 ? number : ~number, 0);
      }
    cases += mixHash(choice, outcomes);
  }
  return cases;
}

// A branch matters if its two sides can bring different values.
void connectGate(Execution &run, const Gate &gate,
                 const llvm::DenseSet<std::pair<BlockId, std::uint32_t>> &agreeingSides) {
  llvm::MapVector<BlockId, std::array<std::uint64_t, 2>> brought;
  for (const auto &[from, choice] : llvm::ArrayRef(gate.ways).take_front(maxWays))
    if (from != none)
      for (const Side side : guardsOfEdge(run, from, gate.block, 0))
        brought[side.branch][side.index] |= std::uint64_t{1} << choice % 64;
  for (const auto &[branch, sides] : brought) {
    const auto [first, second] = sides;
    const ValueId test = run.trace.conditions[branch];
    if (first == 0 || second == 0 || test == none || std::has_single_bit(first | second) ||
        (first == second && run.values[test].dependsOnRankAlone() &&
         casesOf(run, gate, {branch, 0}) == casesOf(run, gate, {branch, 1})))
      continue;
    // Two sides that meet in a collective, and then each choose, most likely choose by its result.
    const bool followsAgreement = !std::has_single_bit(first) && !std::has_single_bit(second) &&
                                  agreeingSides.contains({branch, 0}) &&
                                  agreeingSides.contains({branch, 1});
    addDecision(run, gate.value, branch, assumeIf(followsAgreement, Assumption::AgreedByHand));
  }
}

} // namespace

void send(Execution &run, BlockId to, State state) {
  if (to > run.block)
    return run.trace.arrivals[to].push_back(
        {run.block, std::move(state), failsOnEdge(run, run.block, to)});
  if (failsOnEdge(run, run.block, to))
    return;
  std::swap(run.memory.state, state);
  closeLoop(run, to);
  std::swap(run.memory.state, state);
}

// Were the state of a path that fails merged in, all that the others have stored since would depend
// on its test.
void mergeArrivals(Execution &run) {
  std::vector<Arrival> arrivals = std::move(run.trace.arrivals[run.block]);
  const auto isFailing = [](const Arrival &arrival) { return arrival.isFailing; };
  run.flow[run.block].isFailing = llvm::all_of(arrivals, isFailing);
  const auto failed = llvm::find_if(arrivals, isFailing);
  if (run.flow[run.block].isFailing || failed == arrivals.end())
    return mergeStates(run, std::move(arrivals));
  std::vector<std::pair<BlockId, std::uint32_t>> ways;
  std::vector<State> dropped;
  for (Arrival &arrival : arrivals) {
    ways.emplace_back(arrival.from, arrival.isFailing);
    if (arrival.isFailing)
      dropped.push_back(std::move(arrival.state));
  }
  llvm::erase_if(arrivals, isFailing);
  mergeStates(run, std::move(arrivals));
  // Only a status tells that some ranks have failed.
  for (Slot &slot : run.memory.state) {
    const auto differs = [&](const State &state) {
      const Slot *other = run.memory.find(state, slot.path);
      return other && run.values[other->value].number != run.values[slot.value].number;
    };
    if (run.paths[slot.path].kind != Path::Kind::Local || !run.values[slot.value].known.constant ||
        llvm::none_of(dropped, differs))
      continue;
    const std::uint64_t number = run.uniqueNumber(slot.path);
    slot.value = run.values.add(
        number, run.values.assuming(gateFor(run, ways, number), Assumption::ErrorPath));
    run.values[slot.value].mayBeNegative = true;
  }
}

void enterLoop(Execution &run) {
  const Block &head = run.flow[run.block];
  std::vector<std::pair<PathId, bool>> writes(run.firstWrites.begin() + run.firstWriteOf[run.block],
                                              run.firstWrites.begin() +
                                                  run.firstWriteOf[head.loopEnd + 1]);
  llvm::sort(writes);
  const ValueId exit = run.values.add(run.uniqueNumber(0x100));
  run.values[exit].loopBegin = run.block;
  run.values[exit].loopEnd = head.loopEnd;
  std::vector<Carried> &carried = run.trace.carried[run.block];
  std::vector<Slot> slots;
  for (std::size_t i = 0; i < writes.size(); ++i) {
    const auto [path, isWhole] = writes[i];
    const bool isDeclared = run.paths[path].kind == Path::Kind::Local &&
                            !run.function.locals[run.paths[path].index].empty();
    if ((i + 1 < writes.size() && writes[i + 1].first == path) ||
        (!isDeclared && !run.memory.exists(run.memory.state, path)))
      continue;
    const Slot *own = run.memory.find(run.memory.state, path);
    Slot slot = run.memory.view(run.memory.state, path);
    const ValueId before = slot.value;
    slot.value = run.values.oneOf(before, none, mixHash(run.uniqueNumber(0x100), path));
    run.values[slot.value].picksConstant = false;
    run.values[slot.value].start = before;
    run.values[slot.value].isLatched =
        run.values[before].isLatched || run.values[before].known.constant.value_or(0) > 0;
    // A loop that replaces its communicator most often halves it.
    if (run.paths.groupOf(run.values[before].known.target))
      run.values[slot.value].known.target =
          run.paths.group(Group::Kind::Subset, run.paths.world, run.uniqueNumber(path));
    if (isWhole) {
      slot.rest = run.values.mix(slot.value, slot.rest == before ? none : slot.rest);
    } else if (!own || !own->covers()) {
      slot.rest = none;
      slot.like = none;
    }
    slot.recordedNames = 0;
    carried.push_back({path, slot.value, exit});
    slots.push_back(slot);
  }
  for (const Slot &slot : slots)
    run.memory.put(slot);
}

void connectGates(Execution &run) {
  llvm::DenseSet<std::pair<BlockId, std::uint32_t>> agreeingSides;
  for (const BlockId block : run.trace.agreeing)
    for (const Side side : run.flow.allGuards(block))
      agreeingSides.insert({side.branch, side.index});
  for (const Gate &gate : run.trace.gates)
    connectGate(run, gate, agreeingSides);
  for (BlockId head = 0; head < run.flow.size(); ++head) {
    const auto found = run.trace.carried.find(head);
    if (found == run.trace.carried.end() || found->second.empty())
      continue;
    const BlockId last = run.flow[head].loopEnd;
    for (BlockId at = head; at <= last; ++at)
      for (const BlockId next : run.flow[at].successors)
        if (run.flow.isKept(at, next) && (next < head || next > last) &&
            !failsOnEdge(run, at, next))
          for (const Side side : guardsOfEdge(run, at, next, head))
            addDecision(run, found->second.front().loopExit, side.branch);
  }
  if (run.flow[run.flow.unwindExit()].reached) {
    const ValueId condition = run.values.add(run.uniqueNumber(0x7));
    for (const Side side : run.flow.allGuards(run.flow.unwindExit()))
      addDecision(run, condition, side.branch);
    run.summary.throwCondition = run.values.leavesOf(condition, {run.flow.end()});
  }
}

} // namespace mpilint::execution
