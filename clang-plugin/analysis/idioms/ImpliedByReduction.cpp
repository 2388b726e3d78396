// `if (failed || anyFailed)`: the first adds nothing to the second.
#include "clang-plugin/analysis/idioms/Idioms.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint {

Assumptions impliedByReduction(const IdiomScope &scope, const Imbalance &imbalance) {
  const Values &values = scope.values;
  const Block &branch = scope.flow[imbalance.block];
  const auto subject = [&](BlockId at) { return values.subjectOf(scope.conditions[at]); };
  const auto sideIfZero = [&](BlockId at) -> std::uint32_t {
    return values[scope.conditions[at]].number == values[subject(at)].number;
  };
  const auto testsReduction = [&](BlockId at) {
    if (!scope.flow[at].isBranch() || scope.conditions[at] == none)
      return false;
    const Value &tested = values[subject(at)];
    return tested.agreement == Agreement::Reduction && tested.sent != none &&
           values.outcomeIfZero(scope.conditions[at]) &&
           values.isMadeFrom(tested.sent, subject(imbalance.block));
  };
  const std::uint32_t ifZero = sideIfZero(imbalance.block);
  const BlockId next = branch.successors[ifZero];
  const bool isImplied =
      testsReduction(next)
          ? scope.flow[next].successors[1 - sideIfZero(next)] == branch.successors[1 - ifZero]
          : branch.guards.size() == 1 && testsReduction(branch.guards[0].branch) &&
                branch.guards[0].index == sideIfZero(branch.guards[0].branch);
  return assumeIf(isImplied, Assumption::ImpliedByReduction);
}

} // namespace mpilint
