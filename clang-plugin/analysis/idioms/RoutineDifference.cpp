// A rank is seldom empty, so a fault behind a test for zero survives in code that is in use. A loop
// over local items, or a test of local data, parts the ranks in nearly every run.
#include "clang-plugin/analysis/idioms/Idioms.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint {

Assumptions routineDifference(const IdiomScope &scope, const Imbalance &imbalance) {
  const ValueId condition = scope.conditions[imbalance.block];
  if (scope.values[condition].dependsOnRankAlone())
    return {};
  const Block &branch = scope.flow[imbalance.block];
  const bool isLoop = scope.testOf(imbalance.block).has(Instruction::Loop);
  const bool isPerItem =
      isLoop ||
      (branch.inLoop && imbalance.callBlock != none && scope.flow[imbalance.callBlock].inLoop &&
       (!scope.values.outcomeIfZero(condition) ||
        scope.values[scope.values.subjectOf(condition)].picker != none));
  const Operator op = scope.values[condition].op;
  const bool isEquality =
      (op == Operator::Equal || op == Operator::NotEqual) && !scope.values.outcomeIfZero(condition);
  const bool isNullTest = scope.values.outcomeIfZero(condition).has_value();
  return assumeIf(isEquality, Assumption::Equality) | assumeIf(isNullTest, Assumption::NullTest) |
         assumeIf(!isEquality && !isNullTest && !isLoop, Assumption::Threshold) |
         assumeIf(isPerItem, Assumption::RoutineDifference);
}

} // namespace mpilint
