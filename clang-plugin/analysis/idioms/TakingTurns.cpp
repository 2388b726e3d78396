// `for (p < size) if (p == rank) barrier();` gives every rank one turn, and so one such barrier. If
// the loop makes nothing but barriers, it does not matter which of them meet.
#include "clang-plugin/analysis/idioms/Idioms.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint {
namespace {

/// Whether a loop with that test takes its variable over all ranks, upwards or downwards.
bool visitsAllRanks(const Values &values, const Value &turn, const Value &test) {
  if (turn.start == none || test.op < Operator::Less || test.op > Operator::GreaterEqual ||
      values[test.inputs[0]].number != turn.number)
    return false;
  const auto isCountPlus = [&](ValueId value, std::int64_t offset) {
    const auto [count, added] = values.splitOffset(value);
    return values[count].meaning == Meaning::RankCount && added == offset;
  };
  const ValueId bound = test.inputs[1];
  if (test.op == Operator::GreaterEqual)
    return isCountPlus(turn.start, -1) && values[bound].known.constant == 0;
  return values[turn.start].known.constant == 0 &&
         (test.op == Operator::LessEqual ? isCountPlus(bound, -1)
                                         : test.op == Operator::Less && isCountPlus(bound, 0));
}

} // namespace

Assumptions takingTurns(const IdiomScope &scope, const Imbalance &imbalance) {
  const Values &values = scope.values;
  const Block &branch = scope.flow[imbalance.block];
  const Value &test = values[scope.conditions[imbalance.block]];
  if ((test.op != Operator::Equal && test.op != Operator::NotEqual) || branch.guards.size() != 1 ||
      imbalance.sink.exit.function != none || imbalance.callBlock == none)
    return {};
  const BlockId head = branch.guards.front().branch;
  if (scope.conditions[head] == none || !scope.testOf(head).has(Instruction::Loop))
    return {};
  const bool isRankFirst = values[test.inputs[0]].dependsOnRankAlone();
  const Value &turn = values[test.inputs[isRankFirst]];
  if (!values[test.inputs[!isRankFirst]].dependsOnRankAlone() ||
      !visitsAllRanks(values, turn, values[scope.conditions[head]]))
    return {};
  const auto isBarrier = [](const Event &event) {
    return event.kind == Event::kindOf(Call::Barrier);
  };
  const auto fits = [&](const Occurrence &call) {
    const auto &guards = scope.flow[call.block].guards;
    if (scope.flow[call.block].doomed ||
        !llvm::is_contained(scope.flow.allGuards(call.block, head), branch.guards.front()))
      return true;
    return guards.size() == 1 &&
           (guards.front().branch == head || guards.front().branch == imbalance.block) &&
           call.laneOf(imbalance.comm) && call.collectives.leadingIsAll &&
           llvm::all_of(call.collectives.leading, isBarrier);
  };
  return assumeIf(llvm::all_of(scope.occurrences, fits), Assumption::EqualPasses);
}

} // namespace mpilint
