// `for (i < mine) if (i < fewest)`: the inner bound is the one that counts.
#include "clang-plugin/analysis/idioms/Idioms.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint {

Assumptions innerBound(const IdiomScope &scope, const Imbalance &imbalance) {
  if (!scope.testOf(imbalance.block).has(Instruction::Loop) || imbalance.callBlock == none)
    return {};
  const auto boundsCounter = [&](Side guard) {
    if (scope.conditions[guard.branch] == none || scope.testOf(guard.branch).has(Instruction::Loop))
      return false;
    const Value &test = scope.values[scope.conditions[guard.branch]];
    return test.op == Operator::Less && guard.index == 0 &&
           scope.values[test.inputs[0]].start != none &&
           !scope.values[test.inputs[1]].known.constant;
  };
  return assumeIf(
      llvm::any_of(scope.flow.allGuards(imbalance.callBlock, imbalance.block + 1), boundsCounter),
      Assumption::EqualPasses);
}

} // namespace mpilint
