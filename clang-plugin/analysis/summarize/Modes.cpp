// Looks again at a test of the rank that is reached in only one mode.
#include "clang-plugin/analysis/summarize/Modes.h"

#include "clang-plugin/analysis/execute/Blocks.h"
#include "clang-plugin/analysis/execute/Expressions.h"
#include "clang-plugin/analysis/summarize/Imbalances.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint::execution {
namespace {

/// What the branch's subject must be for it to take this side. A flag that is set is taken to be 1.
std::optional<std::int64_t> valueOn(const Execution &run, Side side) {
  const ValueId condition = run.trace.conditions[side.branch];
  const bool outcome = side.index == 0;
  if (const std::optional<bool> ifZero = run.values.outcomeIfZero(condition))
    return *ifZero != outcome;
  const Value &test = run.values[condition];
  if (test.op != (outcome ? Operator::Equal : Operator::NotEqual))
    return std::nullopt;
  return run.values[test.inputs[1]].known.constant;
}

/// The entry values that the way to this block fixes.
Context modeAt(const Execution &run, BlockId block) {
  Context mode;
  for (; run.flow[block].guards.size() == 1; block = run.flow[block].guards.front().branch) {
    const Side guard = run.flow[block].guards.front();
    if (run.trace.conditions[guard.branch] == none)
      continue;
    const Value &subject = run.values[subjectOf(run, guard.branch)];
    if (const std::optional<std::int64_t> value = valueOn(run, guard);
        value && subject.known.entry != none && subject.meaning == Meaning::None)
      mode.emplace_back(subject.known.entry, Known{.constant = value});
  }
  return mode;
}

/// The branches that can still go both ways in this mode, and whose arms then agree.
std::vector<bool> findBalanced(Task task, const Context &mode) {
  llvm::append_range(task.context, mode);
  task.purpose = Purpose::Draft;
  Execution again(task);
  executeFunction(again);

  std::vector<bool> isBalanced(again.flow.size());
  for (BlockId at = 0; at < again.flow.size(); ++at)
    isBalanced[at] = again.flow[at].isBranch();
  if (std::optional<Balance> balance = balanceOf(again))
    for (const Imbalance &imbalance : balance->findImbalances())
      isBalanced[imbalance.block] = false;
  return isBalanced;
}

} // namespace

void applyModes(Execution &run, const Task &task) {
  constexpr std::size_t maxModes = 8;
  std::vector<std::pair<Context, std::vector<bool>>> tried;
  for (auto &[sink, condition, use] : run.trace.sinks) {
    if (sink.kind != Sink::Kind::Branch || !sink.assumes.includes(Assumption::ConditionalCallee) ||
        !run.values[condition].dependsOnRankAlone())
      continue;
    const Context mode = modeAt(run, use.block);
    auto found = llvm::find_if(tried, [&](const auto &known) { return known.first == mode; });
    if (found == tried.end() && !mode.empty() && tried.size() < maxModes)
      found = tried.insert(found, {mode, findBalanced(task, mode)});
    sink.assumes |=
        assumeIf(found != tried.end() && found->second[use.block], Assumption::OtherMode);
  }
}

} // namespace mpilint::execution
