// Follows the statuses that a function returns, and those that its calls do.
#include "clang-plugin/analysis/summarize/Statuses.h"

#include "clang-plugin/analysis/execute/Expressions.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint::execution {

bool returnsStatus(const Execution &run, BlockId arm, BlockId branch, bool *reports) {
  if (arm == run.flow[branch].join)
    return false;
  const Instruction &test = run.function.code[run.flow[branch].end - 1];
  const auto last =
      llvm::find_if(llvm::reverse(run.trace.results), [](ValueId id) { return id != none; });
  bool hasCall = test.has(Instruction::InMacro);
  for (unsigned steps = 0; steps < 8 && arm != none && arm < run.flow.unwindExit(); ++steps) {
    const Block &block = run.flow[arm];
    for (std::uint32_t position = block.begin; position < block.end && steps == 0; ++position)
      hasCall |= run.function.code[position].kind == Instruction::Kind::Call &&
                 !run.function.code[position].has(Instruction::Cleanup);
    if (const ValueId result = run.trace.results[arm]; result != none) {
      const Value &status = run.values[result];
      // A caller cannot tell that from success.
      if (&run.trace.results[arm] != &*last && status.known.constant &&
          status.known.constant == run.values[*last].known.constant)
        return false;
      const bool passesOn = status.number == run.values[subjectOf(run, branch)].number;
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

void recordStatusUses(Execution &run) {
  if (run.trace.statuses.empty())
    return;
  using enum StatusFate;
  llvm::DenseMap<std::uint64_t, StatusFate> fates;
  const auto note = [&](std::uint64_t number, StatusFate fate) {
    StatusFate &known = fates.try_emplace(Values::keyOf(number), fate).first->second;
    known = std::min(known, fate);
  };
  for (BlockId at = 0; at < run.flow.unwindExit(); ++at) {
    if (run.trace.results[at] != none)
      note(run.values[run.trace.results[at]].number, PassesOn);
    if (run.trace.conditions[at] == none)
      continue;
    const std::uint64_t tested = run.values[subjectOf(run, at)].number;
    if (!run.flow[at].isBranch())
      note(tested, PassesOn);
    for (const BlockId arm : run.flow[at].successors)
      if (arm != none && run.flow[arm].doomed &&
          (!run.flow[at].doomed || run.flow[arm].isDeadEnd()))
        note(tested, EndsJob);
      else if (arm == at + 1 && returnsStatus(run, arm, at))
        note(tested, PassesOn);
  }
  for (const Status &status : run.trace.statuses) {
    const auto found = fates.find(Values::keyOf(status.number));
    const StatusFate fate = found == fates.end() ? CarriesOn : found->second;
    run.summary.returnsStatus |= fate == PassesOn;
    run.facts.statuses.emplace_back(status.callee, fate);
  }
}

} // namespace mpilint::execution
