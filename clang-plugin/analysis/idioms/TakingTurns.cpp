// `for (p < size) if (p == rank) barrier();` gives every rank one turn, and so one such barrier. If
// the loop makes nothing but barriers, it does not matter which of them meet.
#include "clang-plugin/analysis/idioms/Idioms.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint {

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
  const Value &bound = values[scope.conditions[head]];
  if (!values[test.inputs[!isRankFirst]].dependsOnRankAlone() || turn.start == none ||
      values[turn.start].known.constant != 0 || bound.op != Operator::Less ||
      values[bound.inputs[0]].number != turn.number ||
      values[bound.inputs[1]].meaning != Meaning::RankCount)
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
