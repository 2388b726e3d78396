// Compares the collectives that the two arms of each branch make, before they meet again.
#include "clang-plugin/analysis/Balance.h"

#include "clang-plugin/analysis/Confidence.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include <numeric>
#include <set>

namespace mpilint {
namespace {

constexpr std::size_t maxLanes = 8;
constexpr std::size_t maxConstants = 8;

const Lane *laneOf(const Occurrence &occurrence, PathId comm) {
  for (const Lane &lane : occurrence.collectives.lanes)
    if (lane.comm == comm)
      return &lane;
  return nullptr;
}

} // namespace

Balance::Balance(const Paths &paths, FunctionId id, const Function &function, const FlowGraph &flow,
                 const std::vector<Occurrence> &occurrences, const Values &values,
                 const std::vector<ValueId> &conditions, std::vector<bool> endsInOrder)
    : paths_(paths), id_(id), function_(function), flow_(flow), occurrences_(occurrences),
      values_(values), conditions_(conditions), endsInOrder_(std::move(endsInOrder)),
      firstOccurrence_(flow.size() + 1), counterparts_(flow.size()), scannedIn_(flow.size()),
      variableOf_(flow.size()) {
  llvm::SmallVector<std::pair<PathId, float>, maxLanes> comms;
  for (const Occurrence &occurrence : occurrences) {
    ++firstOccurrence_[occurrence.block + 1];
    for (const Lane &lane : occurrence.collectives.lanes) {
      knowsEveryCommunicator_ &= paths.groupOf(lane.comm) != nullptr;
      auto *known = llvm::find_if(comms, [&](const auto &comm) { return comm.first == lane.comm; });
      if (known != comms.end())
        known->second = std::max(known->second, lane.weight);
      else if (comms.size() < 16 * maxLanes)
        comms.emplace_back(lane.comm, lane.weight);
    }
  }
  std::partial_sum(firstOccurrence_.begin(), firstOccurrence_.end(), firstOccurrence_.begin());
  for (BlockId block = 0; block < flow.size(); ++block) {
    if (!flow[block].isBranch() || conditions[block] == none)
      continue;
    canFail_ |= function.code[siteOf(block).position].outcomeOfSuccess().has_value();
    llvm::SmallVector<std::int64_t, 4> constants;
    Variable &variable =
        variables_[variableOf_[block] = values.variableOf(conditions[block], constants)];
    ++variable.tests;
    for (const std::int64_t constant : constants)
      if (variable.constants.size() <= maxConstants &&
          !llvm::is_contained(variable.constants, constant))
        variable.constants.push_back(constant);
  }
  llvm::sort(comms, [](const auto &a, const auto &b) {
    return std::pair(b.second, a.first) < std::pair(a.second, b.first);
  });
  all_ = viewOf(none);
  for (const auto &[comm, weight] : comms)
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
      if (const Lane *lane = laneOf(occurrence, comm); lane || comm == none)
        own = own.then(lane ? lane->sequence : occurrence.collectives.sequence);
    const bool returnsToLoop =
        flow_[at].doomed == flow_[0].doomed && flow_[at].successors != std::array{none, none};
    view.countBefore[at + 1] = view.countBefore[at] + (!own.empty() && returnsToLoop);
  }
  follow(view, nullptr);
  return view;
}

Balance::View Balance::assuming(const View &view, Assumption assumed) {
  View result{view.comm, Sequences(flow_.size()), view.own, view.countBefore};
  follow(result, assumed);
  return result;
}

void Balance::follow(View &view, Assumption assumed) {
  view.from[flow_.end()] = Sequence();
  // The way round a loop without collectives gets what the last sweep found for its head.
  bool hasNewHead = true;
  for (int sweep = 0; sweep < 3 && std::exchange(hasNewHead, false); ++sweep) {
    budget_ -= flow_.size();
    for (BlockId at = flow_.end(); at-- > 0;) {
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
      if (const Lane *lane = laneOf(occurrence, comm)) {
        arm.calls.push_back({&occurrence, lane, lane->weight});
        arm.kinds |= lane->kinds;
        arm.loops |= lane->loops;
        // Only a second condition, and an error at that, leads here.
        if (flow_[at].doomed && !isDoomed)
          arm.calls.back().weight *= confidence::received;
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
float Balance::weighOtherTests(const View &view, BlockId branch) {
  const std::uint64_t variable = variableOf_[branch];
  const auto &[tests, constants] = variables_[variable];
  if (tests < 2 || constants.size() > maxConstants)
    return 1;
  std::set<std::int64_t> values{0, 1, 2};
  for (const std::int64_t constant : constants)
    if (constant > -INT32_MAX && constant < INT32_MAX)
      values.insert({constant - (constant != 0), constant, constant + 1});
  const auto isTaken = [&](bool side) {
    return llvm::any_of(values,
                        [&](std::int64_t at) { return outcomeAt(branch, variable, at) == side; });
  };
  if (!isTaken(true) || !isTaken(false))
    return 1;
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
    return 0;
  // Code with one part for rank 0 and one for rank 1 is written for two ranks.
  const bool isForTwo = constants.size() == 2 && llvm::is_contained(constants, 0) &&
                        llvm::is_contained(constants, 1) &&
                        (outcomeAt(branch, variable, 0) != outcomeAt(branch, variable, 1));
  return isForTwo && areAlike(0, 1) ? confidence::doubtful : 1;
}

void Balance::noteCounterparts(BlockId branch, const std::array<Arm, 2> &arms) {
  constexpr std::size_t maxCounterparts = 8;
  for (const Arm &arm : arms)
    for (const BlockId block : arm.blocks)
      if (auto &known = counterparts_[block];
          known.size() < maxCounterparts && !llvm::is_contained(known, branch))
        known.push_back(branch);
}

bool Balance::isUsedOnBothSides(PathId comm, BlockId branch) const {
  constexpr std::size_t maxTried = 16;
  const auto isAlike = [&](Side guard) { return variableOf_[guard.branch] == variableOf_[branch]; };
  return paths_.members(comm) == paths_.world ||
         llvm::any_of(llvm::ArrayRef(occurrences_).take_front(maxTried),
                      [&](const Occurrence &call) {
                        const Lane *lane = laneOf(call, comm);
                        return lane && lane->weight == 1 &&
                               llvm::none_of(flow_.allGuards(call.block), isAlike);
                      });
}

bool Balance::differsOnlyByFailing(const View &view, BlockId branch) {
  const auto success = [&](BlockId at) {
    return function_.code[siteOf(at).position].outcomeOfSuccess();
  };
  if (success(branch) || function_.code[siteOf(branch).position].has(Instruction::TestsStatus))
    return true;
  if (!canFail_)
    return false;
  auto found = successes_.find(view.comm);
  if (found == successes_.end())
    found = successes_.emplace(view.comm, assuming(view, success)).first;
  const auto [first, second] = flow_[branch].successors;
  return along(found->second, branch, first) == along(found->second, branch, second);
}

Imbalance Balance::describe(PathId comm, BlockId branch, const std::array<Arm, 2> &arms) const {
  std::size_t common = 0;
  while (common < arms[0].calls.size() && common < arms[1].calls.size() &&
         arms[0].calls[common].lane->sequence == arms[1].calls[common].lane->sequence)
    ++common;
  if (common == arms[0].calls.size() && common == arms[1].calls.size())
    common = 0;
  std::array<const Call *, 2> best{};
  const bool unwinds = function_.code[siteOf(branch).position].kind == Instruction::Kind::Call;
  for (const std::size_t side : {0, 1})
    for (const Call &call : llvm::ArrayRef(arms[side].calls).drop_front(common))
      if ((!best[side] || call.weight > best[side]->weight) &&
          !(unwinds && call.occurrence->isCleanup))
        best[side] = &call;
  Imbalance imbalance{.block = branch, .comm = comm, .sink = {}};
  if (!best[0] && !best[1]) {
    imbalance.sink.weight = 0;
    return imbalance;
  }
  const std::size_t side = !best[0] || (best[1] && best[1]->weight > best[0]->weight);
  const Call &call = *best[side];
  Sink &sink = imbalance.sink;
  sink.site = siteOf(branch);
  sink.weight = call.weight;
  sink.chain = call.lane->chain;
  sink.otherChain = best[1 - side] ? best[1 - side]->lane->chain : none;
  if (arms[1 - side].calls.empty())
    imbalance.emptyArm = flow_[branch].successors[1 - side];
  for (const Side guard : flow_.allGuards(call.occurrence->block, branch + 1)) {
    if (sink.deciders.size() < 2)
      sink.deciders.push_back(siteOf(guard.branch));
    // `for (i < mine) if (i < fewest)`: the inner bound is the one that counts.
    if (conditions_[guard.branch] == none)
      continue;
    const Value &inner = values_[conditions_[guard.branch]];
    if (function_.code[sink.site.position].has(Instruction::Loop) &&
        !function_.code[siteOf(guard.branch).position].has(Instruction::Loop) &&
        inner.op == Operator::Less && guard.index == 0 && values_[inner.inputs[0]].start != none &&
        !values_[inner.inputs[1]].known.constant)
      sink.weight *= confidence::doubtful;
  }
  // Each rank may visit its own communicators, if the members of each do.
  if (call.lane->indexed && function_.code[sink.site.position].has(Instruction::Loop))
    sink.weight *= confidence::doubtful;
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
  if (isEqual && isOneSided && firstOccurrence_[branch + 1] >= firstOccurrence_[join])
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
  const bool isAlike =
      isTwoSided && !sharesCall && arms[0].kinds == arms[1].kinds && arms[0].loops && arms[1].loops;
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
  const float unexplained = isEqual || isKnown ? 1 : weighOtherTests(view, branch);
  if (unexplained == 0) {
    // After an early return, the arm is all the rest of the function.
    if (join < flow_.unwindExit())
      noteCounterparts(branch, arms);
    return;
  }
  Imbalance imbalance = describe(view.comm, branch, arms);
  imbalance.sink.includesOthers = isUsedOnBothSides(view.comm, branch);
  // A collective on the failing side is another matter: the other ranks never get there.
  imbalance.sink.isFailure =
      !isEqual && differsOnlyByFailing(view, branch) && llvm::all_of(arms, [&](const Arm &arm) {
        return llvm::none_of(arm.calls, [&](const Call &call) {
          return flow_[call.occurrence->block].isFailing && !call.occurrence->isCleanup &&
                 call.weight >= confidence::certain;
        });
      });
  // One call that several tests lead to, as `rank == 0 || rank == 1` does, is not two parts.
  if (llvm::all_of(arms, [&](const Arm &arm) {
        return arm.calls.empty() || flow_[arm.calls.front().occurrence->block].guards.size() < 2;
      }))
    imbalance.suitsTwoRanks = unexplained < 1;
  // Two loops of the same calls, such as a master's and its workers', may well be in step.
  if (isAlike)
    imbalance.sink.weight *= confidence::doubtful;
  if (imbalance.sink.weight >= confidence::negligible)
    found.push_back(std::move(imbalance));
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

bool Balance::isAlwaysCollective() const {
  std::vector<bool> always(flow_.size(), true);
  always[flow_.end()] = false;
  for (BlockId at = flow_.end(); at-- > 0;)
    always[at] = llvm::any_of(occurrencesIn(at),
                              [](const Occurrence &call) { return call.collectives.always; }) ||
                 (flow_[at].successors != std::array{none, none} &&
                  llvm::all_of(flow_[at].successors, [&](BlockId next) {
                    return !flow_.isKept(at, next) || always[next];
                  }));
  return always[0];
}

Collectives Balance::summarize() {
  Collectives result;
  result.sequence = all_.from[0].value_or(Sequence());
  result.leadingIsAll = collectLeading(0, none, result.leading);
  result.always = isAlwaysCollective();
  for (const View &view : lanes_) {
    Lane merged{.comm = view.comm,
                .sequence = view.from[0].value_or(Sequence()),
                .weight = 0,
                .waits = false};
    for (const Occurrence &occurrence : occurrences_) {
      const Lane *lane = laneOf(occurrence, view.comm);
      if (!lane)
        continue;
      const Block &block = flow_[occurrence.block];
      const bool isErrorPath = block.doomed && !flow_[0].doomed;
      const float weight = lane->weight * (isErrorPath            ? confidence::doubtful
                                           : block.guards.empty() ? 1
                                                                  : confidence::conditionalCall);
      if (weight > merged.weight) {
        merged.weight = weight;
        merged.chain = lane->chain;
        merged.indexed = lane->indexed;
      }
      if (isErrorPath)
        continue;
      merged.kinds |= lane->kinds;
      merged.loops |= lane->loops || block.inLoop;
      merged.waits |= lane->waits;
    }
    if (merged.weight >= confidence::negligible && result.lanes.size() < maxLanes)
      result.lanes.push_back(merged);
  }
  return result;
}

} // namespace mpilint
