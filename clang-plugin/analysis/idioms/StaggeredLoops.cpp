// One loop of collectives up to the rank, and another from there on.
#include "clang-plugin/analysis/idioms/Idioms.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint {

Assumptions staggeredLoops(const IdiomScope &scope, const Imbalance &imbalance) {
  const Values &values = scope.values;
  if (!scope.testOf(imbalance.block).has(Instruction::Loop))
    return {};
  const auto continues = [&](BlockId first, BlockId second) {
    const Value &upTo = values[scope.conditions[first]];
    const Value &onward = values[scope.conditions[second]];
    if (first >= second || upTo.inputs.size() != 2 || onward.inputs.size() != 2 ||
        values[upTo.inputs[0]].start == none || values[onward.inputs[0]].start == none)
      return false;
    const ValueId start = values[onward.inputs[0]].start;
    return !values[start].known.constant && values.isMadeFrom(start, upTo.inputs[1]);
  };
  const auto isPartner = [&](const Imbalance &other) {
    return continues(imbalance.block, other.block) || continues(other.block, imbalance.block);
  };
  return assumeIf(llvm::any_of(scope.imbalances, isPartner), Assumption::EqualPasses);
}

} // namespace mpilint
