// Compares the collectives that the two arms of each branch make, before they meet again.
#include "clang-plugin/analysis/Balance.h"

#include "clang-plugin/analysis/Confidence.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>

namespace mpilint {
namespace {

constexpr std::size_t maxLanes = 8;
constexpr std::size_t maxLeading = 8;

const Lane *laneOf(const Occurrence &occurrence, PathId comm) {
  for (const Lane &lane : occurrence.collectives.lanes)
    if (lane.comm == comm)
      return &lane;
  return nullptr;
}

/// The position in `comparedRoles` of an argument in which the two calls cannot match.
std::optional<std::size_t> findMismatch(const Event &a, const Event &b) {
  const auto differ = [&](std::size_t i) {
    return a.arguments[i].constant && b.arguments[i].constant &&
           a.arguments[i].constant != b.arguments[i].constant;
  };
  const auto agree = [&](std::size_t i) {
    return (a.arguments[i].constant || a.arguments[i].entry != none) &&
           a.arguments[i] == b.arguments[i];
  };
  enum : std::size_t { Root, Op, Count, Type };
  // The negative roots are those of intercommunicators.
  if (a.arguments[Root].constant.value_or(0) < 0 || b.arguments[Root].constant.value_or(0) < 0)
    return std::nullopt;
  if (differ(Root) || differ(Op))
    return differ(Root) ? Root : Op;
  // Outside reductions only the product of count and type matters.
  if (differ(Count) && (a.isReduction || agree(Type)))
    return Count;
  if (differ(Type) && (a.isReduction || agree(Count)) && a.arguments[Count].constant != 0)
    return Type;
  return std::nullopt;
}

} // namespace

Balance::Balance(const Paths &paths, FunctionId id, const Function &function, const FlowGraph &flow,
                 const std::vector<Occurrence> &occurrences, std::vector<std::uint64_t> conditions,
                 std::vector<bool> endsInOrder)
    : paths_(paths), id_(id), function_(function), flow_(flow), occurrences_(occurrences),
      conditions_(std::move(conditions)), endsInOrder_(std::move(endsInOrder)),
      firstOccurrence_(flow.size() + 1), hasCounterpart_(flow.size()), scannedIn_(flow.size()) {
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
  for (BlockId block = 0; block < flow.size(); ++block)
    if (flow[block].isBranch())
      ++conditionUses_[Values::keyOf(conditions_[block])];
  llvm::stable_sort(comms, [](const auto &a, const auto &b) { return a.second > b.second; });
  all_ = follow(none);
  for (const auto &[comm, weight] : comms)
    lanes_.push_back(follow(comm));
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

Balance::View Balance::follow(PathId comm, std::uint64_t assumed) {
  View view{comm, Sequences(flow_.size()), std::vector<std::uint32_t>(flow_.size() + 1)};
  std::vector<Sequence> own(flow_.size());
  bool hasLoop = false;
  for (BlockId at = 0; at < flow_.size(); ++at) {
    for (const Occurrence &occurrence : occurrencesIn(at))
      if (const Lane *lane = laneOf(occurrence, comm); lane || comm == none)
        own[at] = own[at].then(lane ? lane->sequence : occurrence.collectives.sequence);
    const bool returnsToLoop =
        flow_[at].doomed == flow_[0].doomed && flow_[at].successors != std::array{none, none};
    view.countBefore[at + 1] = view.countBefore[at] + (!own[at].empty() && returnsToLoop);
    hasLoop |= flow_[at].loopEnd != none;
  }
  view.from[flow_.end()] = Sequence();
  // The way round a loop without collectives gets what the last sweep found for its head.
  for (int sweep = hasLoop ? 3 : 1; sweep > 0; --sweep) {
    budget_ -= flow_.size();
    for (BlockId at = flow_.end(); at-- > 0;) {
      std::optional<Sequence> rest;
      for (const std::uint32_t side : {0U, 1U}) {
        const BlockId next = flow_[at].successors[side];
        const bool isRuledOut = assumed != 0 && flow_[at].isBranch() &&
                                conditions_[at] == (side == 0 ? ~assumed : assumed);
        if (!flow_.isKept(at, next) || isRuledOut)
          continue;
        if (const std::optional<Sequence> arm = along(view, at, next))
          rest = rest && *rest != *arm ? rest->either(*arm) : *arm;
      }
      view.from[at] = own[at].empty() ? rest : own[at].then(rest.value_or(Sequence()));
    }
  }
  return view;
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

// As in `if (root) send(); ... if (!root) receive();`
bool Balance::isOffsetElsewhere(PathId comm, BlockId branch) {
  const std::uint64_t key = Values::keyOf(conditions_[branch]);
  if (conditionUses_.lookup(key) < 2)
    return false;
  const auto [found, isNew] = offset_.try_emplace({comm, key});
  if (isNew) {
    const View ifTrue = follow(comm, key);
    const View ifFalse = follow(comm, ~key);
    found->second = ifTrue.from[0] && ifTrue.from[0] == ifFalse.from[0] && !ifTrue.from[0]->empty();
  }
  return found->second;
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
  for (const Side guard : flow_.allGuards(call.occurrence->block, branch + 1))
    if (sink.deciders.size() < 2)
      sink.deciders.push_back(siteOf(guard.branch));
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

  const std::array<Arm, 2> arms{scan(view.comm, branch, first), scan(view.comm, branch, second)};
  const bool isTwoSided = !arms[0].calls.empty() && !arms[1].calls.empty();
  const bool isAlike =
      isTwoSided && arms[0].kinds == arms[1].kinds && arms[0].loops && arms[1].loops;
  if (isTwoSided && (isEqual || isAlike) &&
      !function_.code[flow_[branch].end - 1].has(Instruction::Loop))
    for (const Arm &arm : arms)
      for (const BlockId block : arm.blocks)
        hasCounterpart_[block] = true;
  if ((isEqual && (isTwoSided || !isOneSided)) || (arms[0].calls.empty() && arms[1].calls.empty()))
    return;
  // Some ranks are done, and the rest finalise in a caller.
  for (const std::size_t side : {0, 1})
    if (sequences[1 - side]->empty() && arms[side].calls.size() == 1 &&
        !arms[side].calls[0].lane->waits &&
        llvm::any_of(arms[side].blocks, [&](BlockId block) { return endsInOrder_[block]; }))
      return;
  if (!isEqual && isOffsetElsewhere(view.comm, branch)) {
    for (const Arm &arm : arms)
      for (const BlockId block : arm.blocks)
        hasCounterpart_[block] = true;
    return;
  }
  Imbalance imbalance = describe(view.comm, branch, arms);
  // Two loops of the same calls, such as a master's and its workers', may well be in step.
  if (isAlike)
    imbalance.sink.weight *= confidence::doubtful;
  if (imbalance.sink.weight >= confidence::negligible)
    found.push_back(std::move(imbalance));
}

bool Balance::collectLeading(BlockId start, BlockId stop, std::vector<Event> &events) {
  for (BlockId at = start; at != stop && at != flow_.end(); --budget_) {
    for (const Occurrence &occurrence : occurrencesIn(at)) {
      llvm::append_range(events, occurrence.collectives.leading);
      if (!occurrence.collectives.leadingIsAll || events.size() > maxLeading) {
        events.resize(std::min(events.size(), maxLeading));
        return false;
      }
    }
    const Block &block = flow_[at];
    const BlockId next = block.join;
    if (next == none || next <= at)
      return false;
    for (const BlockId side : block.successors)
      if (flow_.isKept(at, side) &&
          along(all_, at, side).value_or(Sequence()) != all_.from[next].value_or(Sequence()))
        return false;
    at = next;
  }
  return true;
}

void Balance::compareArguments(BlockId branch, std::vector<Imbalance> &found) {
  std::array<std::vector<Event>, 2> events;
  for (const std::size_t side : {0, 1})
    collectLeading(flow_[branch].successors[side], flow_[branch].join, events[side]);
  for (const auto [a, b] : llvm::zip(events[0], events[1])) {
    if (a.kind != b.kind || paths_.members(a.comm) != paths_.members(b.comm))
      return;
    Sink sink;
    sink.kind = Sink::Kind::ArmArguments;
    sink.site = siteOf(branch);
    sink.chain = a.chain;
    sink.otherChain = b.chain;
    if (a.comm != b.comm) {
      if (!a.blocks)
        return;
      sink.role = Role::Comm;
    } else if (const std::optional<std::size_t> index = findMismatch(a, b)) {
      sink.role = comparedRoles[*index];
      sink.arguments = {a.arguments[*index], b.arguments[*index]};
    } else {
      continue;
    }
    found.push_back({branch, a.comm, none, std::move(sink)});
    return;
  }
}

std::vector<Imbalance> Balance::findImbalances() {
  std::vector<Imbalance> found;
  for (BlockId at = 0; at < flow_.size() && !gaveUp(); ++at) {
    if (!flow_[at].isBranch() || conditions_[at] == 0)
      continue;
    const std::size_t before = found.size();
    for (const View &view : lanes_)
      compareArms(view, at, found);
    const auto [first, second] = flow_[at].successors;
    if (found.size() == before && hasCounterpart_[first] && hasCounterpart_[second])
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
