// Compares the collectives that the two arms of each branch make, before they meet again.
#include "clang-plugin/analysis/balance/Balance.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include <numeric>
#include <set>

namespace mpilint {
namespace {

constexpr std::size_t maxConstants = 8;

} // namespace

Balance::Balance(const Paths &paths, FunctionId id, const Function &function, const FlowGraph &flow,
                 const std::vector<Occurrence> &occurrences, const Values &values,
                 const std::vector<ValueId> &conditions, std::vector<bool> endsInOrder)
    : paths_(paths), id_(id), function_(function), flow_(flow), occurrences_(occurrences),
      values_(values), conditions_(conditions), endsInOrder_(std::move(endsInOrder)),
      firstOccurrence_(flow.size() + 1), counterparts_(flow.size()), scannedIn_(flow.size()),
      variableOf_(flow.size()) {
  llvm::MapVector<PathId, Assumptions> comms;
  for (const Occurrence &occurrence : occurrences) {
    ++firstOccurrence_[occurrence.block + 1];
    for (const Lane &lane : occurrence.collectives.lanes) {
      knowsEveryCommunicator_ &= paths.groupOf(lane.comm) != nullptr;
      Assumptions &least = comms.insert({lane.comm, lane.assumes}).first->second;
      least = std::min(least, lane.assumes);
    }
  }
  std::partial_sum(firstOccurrence_.begin(), firstOccurrence_.end(), firstOccurrence_.begin());
  for (BlockId block = flow.end(); block-- > 0;)
    if (flow[block].reached)
      backwards_.push_back(block);
  for (BlockId block = 0; block < flow.size(); ++block) {
    if (!flow[block].isBranch() || conditions[block] == none)
      continue;
    canFail_ |= function.code[siteOf(block).position].outcomeOfSuccess().has_value();
    const Value &subject = values[values.subjectOf(conditions[block])];
    if (subject.meaning == Meaning::RankOrNone || comms.contains(subject.known.target))
      membershipTests_.push_back(block);
    llvm::SmallVector<std::int64_t, 4> constants;
    Variable &variable =
        variables_[variableOf_[block] = values.variableOf(conditions[block], constants)];
    ++variable.tests;
    for (const std::int64_t constant : constants)
      if (variable.constants.size() <= maxConstants &&
          !llvm::is_contained(variable.constants, constant))
        variable.constants.push_back(constant);
  }
  auto sorted = comms.takeVector();
  llvm::stable_sort(sorted, llvm::less_second());
  all_ = viewOf(none);
  for (const auto &[comm, assumes] : sorted)
    lanes_.push_back(viewOf(comm));
}

llvm::ArrayRef<Occurrence> Balance::occurrencesIn(BlockId block) const {
  return llvm::ArrayRef(occurrences_)
      .slice(firstOccurrence_[block], firstOccurrence_[block + 1] - firstOccurrence_[block]);
}

std::optional<Sequence> Balance::along(const View &view, BlockId from, BlockId to) const {
  const bool repeatsCollective =
      to <= from && view.countBefore[flow_[to].loopEnd + 1] != view.countBefore[to];
  return repeatsCollective ? Sequence::last(0) : view.from[to];
}

Balance::View Balance::viewOf(PathId comm) {
  View view{comm, Sequences(flow_.size()), std::vector<Sequence>(flow_.size()),
            std::vector<std::uint32_t>(flow_.size() + 1)};
  for (BlockId at = 0; at < flow_.size(); ++at) {
    Sequence &own = view.own[at];
    for (const Occurrence &occurrence : occurrencesIn(at))
      if (const Lane *lane = occurrence.laneOf(comm); lane || comm == none)
        own = own.then(lane ? lane->sequence : occurrence.collectives.sequence);
    const bool returnsToLoop = flow_[at].doomed == flow_[0].doomed && !flow_[at].isDeadEnd();
    view.countBefore[at + 1] = view.countBefore[at] + (!own.empty() && returnsToLoop);
  }
  follow(view, nullptr);
  return view;
}

Balance::View Balance::assuming(const View &view, Outcomes assumed) {
  View result{view.comm, Sequences(flow_.size()), view.own, view.countBefore};
  follow(result, assumed);
  return result;
}

void Balance::follow(View &view, Outcomes assumed) {
  view.from[flow_.end()] = Sequence();
  // The way round a loop without collectives gets what the last sweep found for its head.
  bool hasNewHead = true;
  for (int sweep = 0; sweep < 3 && std::exchange(hasNewHead, false); ++sweep) {
    budget_ -= flow_.size();
    for (const BlockId at : backwards_) {
      const Block &block = flow_[at];
      const std::optional<bool> outcome = assumed && block.isBranch() ? assumed(at) : std::nullopt;
      std::optional<Sequence> rest;
      for (const std::uint32_t side : {0U, 1U}) {
        const BlockId next = block.successors[side];
        if (!flow_.isKept(at, next) || outcome == (side != 0))
          continue;
        if (const std::optional<Sequence> arm = along(view, at, next))
          rest = rest && *rest != *arm ? rest->either(*arm) : *arm;
      }
      if (!view.own[at].empty())
        rest = view.own[at].then(rest.value_or(Sequence()));
      hasNewHead |= block.loopEnd != none && rest != view.from[at];
      view.from[at] = rest;
    }
  }
}

Balance::Arm Balance::scan(PathId comm, BlockId branch, BlockId start) {
  constexpr std::size_t maxCalls = 32;
  Arm arm;
  const BlockId join = flow_[branch].join;
  const bool isDoomed = flow_[start].doomed;
  scannedIn_[start] = ++scans_;
  if (start != join)
    arm.blocks.push_back(start);
  for (std::size_t i = 0; i < arm.blocks.size() && arm.calls.size() < maxCalls; ++i, --budget_) {
    const BlockId at = arm.blocks[i];
    for (const Occurrence &occurrence : occurrencesIn(at))
      if (const Lane *lane = occurrence.laneOf(comm)) {
        arm.calls.push_back({&occurrence, lane, lane->assumes});
        arm.kinds |= lane->kinds;
        arm.loops |= lane->loops;
        // Only a second condition, and an error at that, leads here.
        if (flow_[at].doomed && !isDoomed)
          arm.calls.back().assumes |= Assumption::ErrorPath;
      }
    for (const BlockId next : flow_[at].successors) {
      arm.loops |= next <= at && next > branch;
      if (next != none && next != join && at != branch &&
          std::exchange(scannedIn_[next], scans_) != scans_)
        arm.blocks.push_back(next);
    }
  }
  return arm;
}

std::optional<bool> Balance::outcomeAt(BlockId branch, std::uint64_t variable,
                                       std::int64_t value) const {
  if (variableOf_[branch] != variable)
    return std::nullopt;
  const std::optional<std::int64_t> result = values_.resultAt(conditions_[branch], value);
  return result ? std::optional(*result != 0) : std::nullopt;
}

// As in `if (rank == 0) send(); ... if (rank > 0) receive();`
Balance::Remedy Balance::remedyByOtherTests(const View &view, BlockId branch) {
  const std::uint64_t variable = variableOf_[branch];
  const auto &[tests, constants] = variables_[variable];
  if (tests < 2 || constants.size() > maxConstants)
    return Remedy::None;
  std::set<std::int64_t> values{0, 1, 2};
  for (const std::int64_t constant : constants)
    if (constant > -INT32_MAX && constant < INT32_MAX)
      values.insert({constant - (constant != 0), constant, constant + 1});
  const auto isTaken = [&](bool side) {
    return llvm::any_of(values,
                        [&](std::int64_t at) { return outcomeAt(branch, variable, at) == side; });
  };
  if (!isTaken(true) || !isTaken(false))
    return Remedy::None;
  const auto sequenceAt = [&](std::int64_t value) {
    const auto [found, isNew] = cases_.try_emplace({view.comm, variable, value});
    if (isNew)
      found->second =
          assuming(view, [&](BlockId at) { return outcomeAt(at, variable, value); }).from[0];
    return found->second;
  };
  // The ranks that an outer test keeps away are that test's concern.
  std::erase_if(values, [&](std::int64_t value) {
    return llvm::any_of(
        flow_[branch].guards.size() == 1 ? flow_.allGuards(branch) : llvm::SmallVector<Side, 8>(),
        [&](Side guard) { return outcomeAt(guard.branch, variable, value) == (guard.index != 0); });
  });
  const auto areAlike = [&](std::int64_t a, std::int64_t b) {
    return sequenceAt(a) && !sequenceAt(a)->empty() && sequenceAt(a) == sequenceAt(b);
  };
  if (!values.empty() &&
      llvm::all_of(values, [&](std::int64_t at) { return areAlike(*values.begin(), at); }))
    return Remedy::Full;
  // Code with one part for rank 0 and one for rank 1 is written for two ranks.
  const bool isForTwo = constants.size() == 2 && llvm::is_contained(constants, 0) &&
                        llvm::is_contained(constants, 1) &&
                        (outcomeAt(branch, variable, 0) != outcomeAt(branch, variable, 1));
  return isForTwo && areAlike(0, 1) ? Remedy::ForTwoRanks : Remedy::None;
}

// As in `if (verbose && rank == 0) report(); else if (verbose) assist();`
bool Balance::agreesInEachCase(const View &view, BlockId branch, const std::array<Arm, 2> &arms) {
  const auto numberAt = [&](BlockId at) { return values_[conditions_[at]].number; };
  const auto isRepeated = [&](BlockId at) {
    return flow_[at].isBranch() && conditions_[at] != none &&
           variableOf_[at] != variableOf_[branch] && variables_[variableOf_[at]].tests > 1;
  };
  const auto agreesWhere = [&](std::uint64_t holds) {
    const auto outcome = [&](BlockId at) -> std::optional<bool> {
      if (conditions_[at] == none || Values::keyOf(numberAt(at)) != Values::keyOf(holds))
        return std::nullopt;
      return numberAt(at) == holds;
    };
    const View known = assuming(view, outcome);
    const auto [first, second] = flow_[branch].successors;
    return along(known, branch, first) == along(known, branch, second);
  };
  const auto &guards = flow_[branch].guards;
  if (guards.size() == 1 && isRepeated(guards[0].branch) &&
      agreesWhere(guards[0].index == 0 ? numberAt(guards[0].branch) : ~numberAt(guards[0].branch)))
    return true;
  return llvm::any_of(arms, [&](const Arm &arm) {
    const auto test = llvm::find_if(arm.blocks, isRepeated);
    return test != arm.blocks.end() && agreesWhere(numberAt(*test)) &&
           agreesWhere(~numberAt(*test));
  });
}

void Balance::noteCounterparts(BlockId branch, const std::array<Arm, 2> &arms) {
  constexpr std::size_t maxCounterparts = 8;
  for (const Arm &arm : arms)
    for (const BlockId block : arm.blocks)
      if (auto &known = counterparts_[block];
          known.size() < maxCounterparts && !llvm::is_contained(known, branch))
        known.push_back(branch);
}

bool Balance::agreesIf(Premise premise, Outcomes outcomes, const View &view, BlockId branch) {
  auto found = premised_.find({view.comm, premise});
  if (found == premised_.end())
    found = premised_.emplace(std::pair(view.comm, premise), assuming(view, outcomes)).first;
  const auto [first, second] = flow_[branch].successors;
  return along(found->second, branch, first) == along(found->second, branch, second);
}

// What must go wrong for the arms to differ. Empty if they differ anyway.
Assumptions Balance::failuresBehind(const View &view, BlockId branch) {
  const auto testOf = [&](BlockId at) { return function_.code[siteOf(at).position]; };
  for (const bool onlyMemory : {true, false}) {
    const auto success = [&](BlockId at) -> std::optional<bool> {
      if (onlyMemory && !testOf(at).has(Instruction::OutOfMemory))
        return std::nullopt;
      return testOf(at).outcomeOfSuccess();
    };
    const Assumptions failure = onlyMemory ? Assumption::OutOfMemory : Assumption::ErrorPath;
    if (success(branch) || (!onlyMemory && testOf(branch).has(Instruction::TestsStatus)))
      return failure;
    if (canFail_ &&
        agreesIf(onlyMemory ? Premise::HasMemory : Premise::NothingFails, success, view, branch))
      return failure;
  }
  return {};
}

bool Balance::differsOnlyByThrowing(const View &view, BlockId branch) {
  const auto returns = [&](BlockId at) -> std::optional<bool> {
    if (function_.code[siteOf(at).position].kind == Instruction::Kind::Call)
      return true;
    return std::nullopt;
  };
  return agreesIf(Premise::NothingThrows, returns, view, branch);
}

std::optional<bool> Balance::outcomeOnMembers(BlockId branch, PathId comm) const {
  if (!std::ranges::binary_search(membershipTests_, branch))
    return std::nullopt;
  const Value &test = values_[conditions_[branch]];
  const Value &subject = values_[values_.subjectOf(conditions_[branch])];
  if (subject.meaning == Meaning::RankOrNone)
    return values_.outcomeUnlessNegative(conditions_[branch]);
  const auto isNull = [&](ValueId operand) {
    const PathId target = values_[operand].known.target;
    return target != none && paths_[target].kind == Path::Kind::Handle;
  };
  if (subject.known.target != comm || llvm::none_of(test.inputs, isNull) ||
      (test.op != Operator::Equal && test.op != Operator::NotEqual))
    return std::nullopt;
  return test.op == Operator::NotEqual;
}

// As in `if (rank == first) ...; else if (rank < 0) return;`
bool Balance::differsOnlyOnNonMembers(const View &view, BlockId branch) {
  const auto outcome = [&](BlockId at) { return outcomeOnMembers(at, view.comm); };
  return !membershipTests_.empty() && agreesIf(Premise::IsMember, outcome, view, branch);
}

Site Balance::findThrowingCall(const Arm &arm) const {
  for (const BlockId at : arm.blocks)
    if (flow_[at].isBranch() && function_.code[siteOf(at).position].kind == Instruction::Kind::Call)
      return siteOf(at);
  return {};
}

Site Balance::findExit(const Arm &arm) const {
  for (const BlockId at : arm.blocks) {
    if (at >= flow_.unwindExit() || flow_[at].doomed != flow_[0].doomed)
      continue;
    const Instruction &last = function_.code[flow_[at].end - 1];
    // The last two are the function's own final `return`, and the one that lowering adds.
    if ((last.kind == Instruction::Kind::Return && flow_[at].end + 1 < function_.code.size()) ||
        last.kind == Instruction::Kind::Throw || last.has(Instruction::Goto) ||
        last.has(Instruction::Break) || last.has(Instruction::Continue))
      return siteOf(at);
  }
  return {};
}

std::optional<Imbalance> Balance::describe(PathId comm, BlockId branch,
                                           const std::array<Arm, 2> &arms) const {
  std::size_t common = 0;
  while (common < arms[0].calls.size() && common < arms[1].calls.size() &&
         arms[0].calls[common].lane->sequence == arms[1].calls[common].lane->sequence)
    ++common;
  if (common == arms[0].calls.size() && common == arms[1].calls.size())
    common = 0;
  std::array<const Call *, 2> best{};
  const bool unwinds = function_.code[siteOf(branch).position].kind == Instruction::Kind::Call;
  const auto isMadeBy = [&](const Arm &arm, const Call &call) {
    return llvm::any_of(arm.calls,
                        [&](const Call &other) { return other.occurrence == call.occurrence; });
  };
  // A call that both arms lead to is the one that is skipped only if one arm can leave before it.
  const bool canLeave =
      llvm::any_of(arms, [&](const Arm &arm) { return findExit(arm).function != none; });
  for (const bool takesShared : {canLeave, true})
    if (!best[0] && !best[1])
      for (const std::size_t side : {0, 1})
        for (const Call &call : llvm::ArrayRef(arms[side].calls).drop_front(common))
          if ((!best[side] || call.assumes < best[side]->assumes) &&
              !(unwinds && call.occurrence->isCleanup) &&
              (takesShared || !isMadeBy(arms[1 - side], call)))
            best[side] = &call;
  if (!best[0] && !best[1])
    return std::nullopt;
  const std::size_t side = !best[0] || (best[1] && best[1]->assumes < best[0]->assumes);
  const Call &call = *best[side];
  Imbalance imbalance{
      .block = branch,
      .comm = comm,
      .callBlock = call.occurrence->block,
      .indexed = call.lane->indexed,
      .sink = {.site = siteOf(branch), .assumes = call.assumes, .chain = call.lane->chain}};
  Sink &sink = imbalance.sink;
  // The call that is shown comes first, but the arms differ if any of them is made.
  Assumptions least = call.assumes | call.conditions;
  for (const Call &other : arms[side].calls)
    if (!best[1 - side])
      least = std::min(least, other.assumes | other.conditions);
  sink.assumes = least;
  if (best[1 - side] && best[1 - side]->occurrence != call.occurrence)
    sink.otherChain = best[1 - side]->lane->chain;
  if (arms[1 - side].calls.empty())
    imbalance.emptyArm = flow_[branch].successors[1 - side];
  if (!function_.code[sink.site.position].has(Instruction::Loop)) {
    sink.exit = findExit(arms[1 - side]);
    if (sink.exit.function == none && isMadeBy(arms[1 - side], call))
      sink.exit = findExit(arms[side]);
    // An exit further down is not what leads past the call.
    if (const std::uint32_t at = call.occurrence->position;
        sink.site.position < at && at < sink.exit.position)
      sink.exit = {};
  }
  for (const Side guard : flow_.allGuards(call.occurrence->block, branch + 1))
    if (sink.deciders.size() < 2)
      sink.deciders.push_back(siteOf(guard.branch));
  return imbalance;
}

void Balance::compareArms(const View &view, BlockId branch, std::vector<Imbalance> &found) {
  const auto [first, second] = flow_[branch].successors;
  const std::optional<Sequence> sequences[] = {along(view, branch, first),
                                               along(view, branch, second)};
  if (!sequences[0] || !sequences[1])
    return;
  const bool isEqual =
      sequences[0] == sequences[1] ||
      (!knowsEveryCommunicator_ && along(all_, branch, first) == along(all_, branch, second) &&
       !along(all_, branch, first).value_or(Sequence()).empty());
  // Equal sequences can still hide a collective on the way to an abort, in a `then` with no `else`.
  const BlockId join = flow_[branch].join;
  const bool isOneSided = first == join || second == join;
  if (isEqual && !isOneSided && (join == none || sequences[0] == view.from[join]))
    return;
  const auto isOnLane = [&](const Occurrence &call) { return call.laneOf(view.comm) != nullptr; };
  if (isEqual && isOneSided &&
      (join <= branch || std::none_of(occurrences_.begin() + firstOccurrence_[branch + 1],
                                      occurrences_.begin() + firstOccurrence_[join], isOnLane)))
    return;

  std::array<Arm, 2> arms{scan(view.comm, branch, first), scan(view.comm, branch, second)};
  // An early return in one arm puts the join far off, so that both hold the code that follows them.
  const llvm::DenseSet<BlockId> inFirst(arms[0].blocks.begin(), arms[0].blocks.end());
  const auto isShared = [&](BlockId block) {
    return scannedIn_[block] == scans_ && inFirst.contains(block);
  };
  const bool sharesCall = llvm::any_of(
      arms[0].calls, [&](const Call &call) { return isShared(call.occurrence->block); });
  for (Arm &arm : arms)
    llvm::erase_if(arm.blocks, isShared);
  const bool isTwoSided = !arms[0].calls.empty() && !arms[1].calls.empty();
  const bool hasSameKinds = isTwoSided && !sharesCall && arms[0].kinds == arms[1].kinds;
  const bool isAlike = hasSameKinds && arms[0].loops && arms[1].loops;
  if (isTwoSided && (isEqual || isAlike) &&
      !function_.code[flow_[branch].end - 1].has(Instruction::Loop))
    noteCounterparts(branch, arms);
  if ((isEqual && (isTwoSided || !isOneSided)) || (arms[0].calls.empty() && arms[1].calls.empty()))
    return;
  // Some ranks are done, and the rest finalise in a caller.
  for (const std::size_t side : {0, 1})
    if ((isEqual || sequences[1 - side]->empty()) && arms[side].calls.size() == 1 &&
        !arms[side].calls[0].lane->waits &&
        llvm::any_of(arms[side].blocks, [&](BlockId block) { return endsInOrder_[block]; }))
      return;
  // Most of a long function's communicators are one, by several paths.
  const bool isKnown =
      !found.empty() && found.back().block == branch && !found.back().suitsTwoRanks;
  const Remedy remedy = isEqual || isKnown ? Remedy::None : remedyByOtherTests(view, branch);
  if (remedy == Remedy::Full ||
      (!isEqual && isTwoSided && !isKnown && values_[conditions_[branch]].dependsOnRankAlone() &&
       agreesInEachCase(view, branch, arms))) {
    // After an early return, the arm is all the rest of the function.
    if (join < flow_.unwindExit())
      noteCounterparts(branch, arms);
    return;
  }
  // A call under a further test is as conditional as one in a callee that makes that test.
  for (Arm &arm : arms)
    if (!isTwoSided)
      for (Call &call : arm.calls)
        if (!flow_[call.occurrence->block].doomed)
          call.conditions = conditionsOf(call.occurrence->block, branch + 1);
  std::optional<Imbalance> imbalance = describe(view.comm, branch, arms);
  if (!imbalance)
    return;
  // A collective on the failing side is another matter: the other ranks never get there.
  if (!isEqual && llvm::all_of(arms, [&](const Arm &arm) {
        return llvm::none_of(arm.calls, [&](const Call &call) {
          return flow_[call.occurrence->block].isFailing && !call.occurrence->isCleanup &&
                 call.assumes.empty();
        });
      })) {
    const Assumptions failures = failuresBehind(view, branch);
    imbalance->sink.assumes |= failures;
    imbalance->sink.returnsStatus = imbalance->sink.reportsError = !failures.empty();
  }
  const bool isTest = function_.code[siteOf(branch).position].kind == Instruction::Kind::Branch;
  for (const Arm &arm : arms)
    if (const Site thrower = findThrowingCall(arm);
        isTest && !isEqual && thrower.function != none && differsOnlyByThrowing(view, branch)) {
      imbalance->sink.assumes |= {Assumption::ErrorPath, Assumption::Thrown};
      imbalance->sink.exit = thrower;
      break;
    }

  // So is a call that both arms lead to, if it takes a further test to leave before it.
  if (sharesCall && !imbalance->sink.assumes.includes(Assumption::ErrorPath))
    for (const Arm &arm : arms)
      for (const BlockId at : arm.blocks)
        if (siteOf(at) == imbalance->sink.exit && !flow_[at].onlyThrows)
          imbalance->sink.assumes |= conditionsOf(at, branch + 1).without(Assumption::FirstUse);

  // One call that several tests lead to, as `rank == 0 || rank == 1` does, is not two parts.
  imbalance->suitsTwoRanks =
      remedy == Remedy::ForTwoRanks && llvm::all_of(arms, [&](const Arm &arm) {
        return arm.calls.empty() || flow_[arm.calls.front().occurrence->block].guards.size() < 2;
      });
  const auto hasOpenOrder = [](const Arm &arm) {
    return llvm::any_of(
        arm.calls, [](const Call &call) { return !call.occurrence->collectives.leadingIsAll; });
  };
  imbalance->hasLikeSides = isAlike || (hasSameKinds && llvm::all_of(arms, hasOpenOrder));
  imbalance->sink.assumes |=
      assumeIf(!isEqual && differsOnlyOnNonMembers(view, branch), Assumption::Marker);
  found.push_back(std::move(*imbalance));
}

std::vector<Imbalance> Balance::findImbalances() {
  std::vector<Imbalance> found;
  for (BlockId at = 0; at < flow_.size() && !gaveUp(); ++at) {
    if (!flow_[at].isBranch() || conditions_[at] == none)
      continue;
    const std::size_t before = found.size();
    for (const View &view : lanes_)
      compareArms(view, at, found);
    const auto [first, second] = flow_[at].successors;
    if (found.size() == before && !counterparts_[first].empty() && !counterparts_[second].empty())
      compareArguments(at, found);
  }
  return found;
}

} // namespace mpilint
