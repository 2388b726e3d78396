// Turns the branches whose arms differ into sinks, and weighs the idioms that excuse them.
#include "clang-plugin/analysis/Interpreter.h"

#include "clang-plugin/analysis/Confidence.h"
#include "clang-plugin/analysis/IndirectCalls.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint {

ValueId Interpreter::subjectOf(BlockId branch) const {
  const ValueId condition = trace_.conditions[branch];
  return values_[condition].subject != none ? values_[condition].subject : condition;
}

bool Interpreter::returnsStatus(BlockId arm, BlockId branch, bool *reports) const {
  if (arm == flow_[branch].join)
    return false;
  const Instruction &test = function_.code[flow_[branch].end - 1];
  const auto last =
      llvm::find_if(llvm::reverse(trace_.results), [](ValueId id) { return id != none; });
  bool hasCall = test.has(Instruction::InMacro);
  for (unsigned steps = 0; steps < 8 && arm != none && arm < flow_.unwindExit(); ++steps) {
    const Block &block = flow_[arm];
    for (std::uint32_t position = block.begin; position < block.end && steps == 0; ++position)
      hasCall |= function_.code[position].kind == Instruction::Kind::Call &&
                 !function_.code[position].has(Instruction::Cleanup);
    if (const ValueId result = trace_.results[arm]; result != none) {
      const Value &status = values_[result];
      // A caller cannot tell that from success.
      if (&trace_.results[arm] != &*last && status.known.constant &&
          status.known.constant == values_[*last].known.constant)
        return false;
      const bool passesOn = status.number == values_[subjectOf(branch)].number;
      if (reports)
        *reports = passesOn || (hasCall && status.known.constant != 0) ||
                   status.known.constant.value_or(0) < 0;
      return passesOn || status.known.constant || (steps > 0 && status.picksConstant) ||
             test.has(Instruction::InMacro);
    }
    arm = block.isBranch() ? block.join : block.successors[block.successors[0] == none];
  }
  return false;
}

// One loop of collectives up to the rank, and another from there on.
bool Interpreter::isStaggered(const Imbalance &loop, llvm::ArrayRef<Imbalance> all) const {
  constexpr std::size_t maxCompared = 16;
  const auto continues = [&](BlockId first, BlockId second) {
    const Value &upTo = values_[trace_.conditions[first]];
    const Value &onward = values_[trace_.conditions[second]];
    if (first >= second || upTo.inputs.size() != 2 || onward.inputs.size() != 2 ||
        values_[upTo.inputs[0]].start == none || values_[onward.inputs[0]].start == none)
      return false;
    const ValueId start = values_[onward.inputs[0]].start;
    return !values_[start].known.constant && values_.isMadeFrom(start, upTo.inputs[1]);
  };
  return llvm::any_of(all.take_front(maxCompared), [&](const Imbalance &other) {
    return continues(loop.block, other.block) || continues(other.block, loop.block);
  });
}

// `if (failed || anyFailed)`: the first adds nothing to the second.
bool Interpreter::isImpliedByReduction(BlockId branch) const {
  const auto sideIfZero = [&](BlockId at) -> std::uint32_t {
    return values_[trace_.conditions[at]].number == values_[subjectOf(at)].number;
  };
  const auto testsReduction = [&](BlockId at) {
    if (!flow_[at].isBranch() || trace_.conditions[at] == none)
      return false;
    const Value &tested = values_[subjectOf(at)];
    return tested.agreement == Agreement::Reduction && tested.sent != none &&
           Values::keyOf(values_[trace_.conditions[at]].number) == Values::keyOf(tested.number) &&
           values_.isMadeFrom(tested.sent, subjectOf(branch));
  };
  const std::uint32_t ifZero = sideIfZero(branch);
  const BlockId next = flow_[branch].successors[ifZero];
  if (testsReduction(next))
    return flow_[next].successors[1 - sideIfZero(next)] == flow_[branch].successors[1 - ifZero];
  return flow_[branch].guards.size() == 1 && testsReduction(flow_[branch].guards[0].branch) &&
         flow_[branch].guards[0].index == sideIfZero(flow_[branch].guards[0].branch);
}

// A blocking send just before a collective and a receive just after one may hang on two ranks too.
bool Interpreter::messageCrossesCollective() const {
  const auto hasCall = [&](Family family, std::uint32_t begin, std::uint32_t end) {
    return llvm::any_of(
        llvm::ArrayRef(function_.code).slice(begin, end - begin), [&](const Instruction &call) {
          const CallInfo *info = call.kind == Instruction::Kind::Call
                                     ? solver_.models.mpiCall(namedCallee(function_, call))
                                     : nullptr;
          return info && info->family == family && info->mode == Mode::Blocking;
        });
  };
  bool sends = false;
  bool receives = false;
  for (const Occurrence &call : trace_.occurrences) {
    sends |= hasCall(Family::Send, flow_[call.block].begin, call.position);
    receives |= hasCall(Family::Recv, call.position, flow_[call.block].end);
  }
  return sends && receives;
}

void Interpreter::addImbalances(Balance &balance) {
  const std::vector<Imbalance> imbalances = balance.findImbalances();
  for (const Imbalance &imbalance : imbalances) {
    if (targetCount_ != 0) {
      summary_->targetsDiffer = true;
      return;
    }
    steerBy(subjectOf(imbalance.block));
    Sink sink = imbalance.sink;
    if (flow_[imbalance.block].guards.empty())
      trace_.latches.push_back(values_[subjectOf(imbalance.block)].known.entry);
    if (isStaggered(imbalance, imbalances) || isImpliedByReduction(imbalance.block) ||
        (imbalance.suitsTwoRanks && !messageCrossesCollective()))
      sink.weight *= confidence::doubtful;
    sink.returnsStatus = returnsStatus(imbalance.emptyArm, imbalance.block, &sink.reportsError);
    sink.returnsStatus |= sink.isFailure;
    sink.reportsError |= sink.isFailure;
    sink.testsRank = values_[trace_.conditions[imbalance.block]].dependsOnRankAlone();
    sink.origin = values_.originOf(subjectOf(imbalance.block));
    if (paths_.members(imbalance.comm) != paths_.world &&
        nameTestedAt(solver_.program, sink.site, sink.origin).kind == TellingName::Kind::Membership)
      sink.weight *= confidence::doubtful;
    summary_->returnsStatus |= sink.returnsStatus;
    trace_.sinks.push_back(
        {std::move(sink), trace_.conditions[imbalance.block], {imbalance.block, imbalance.comm}});
  }
}

void Interpreter::recordStatusUses() {
  if (trace_.statuses.empty())
    return;
  using enum StatusUse::Kind;
  llvm::DenseMap<std::uint64_t, StatusUse::Kind> fates;
  const auto note = [&](std::uint64_t number, StatusUse::Kind fate) {
    StatusUse::Kind &known = fates.try_emplace(Values::keyOf(number), fate).first->second;
    known = std::min(known, fate);
  };
  for (BlockId at = 0; at < flow_.unwindExit(); ++at) {
    if (trace_.results[at] != none)
      note(values_[trace_.results[at]].number, PassesOn);
    if (trace_.conditions[at] == none)
      continue;
    const std::uint64_t tested = values_[subjectOf(at)].number;
    if (!flow_[at].isBranch())
      note(tested, PassesOn);
    for (const BlockId arm : flow_[at].successors)
      if (arm != none && flow_[arm].doomed &&
          (!flow_[at].doomed || flow_[arm].successors == std::array{none, none}))
        note(tested, EndsJob);
      else if (arm == at + 1 && returnsStatus(arm, at))
        note(tested, PassesOn);
  }
  for (const Status &status : trace_.statuses) {
    const auto found = fates.find(Values::keyOf(status.number));
    const StatusUse::Kind fate = found == fates.end() ? CarriesOn : found->second;
    summary_->returnsStatus |= fate == PassesOn;
    solver_.statusUses[status.callee].push_back({id_, fate});
  }
}

} // namespace mpilint
