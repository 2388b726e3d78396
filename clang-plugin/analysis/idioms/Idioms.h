// Shapes of code that look like an imbalance and are often right. Each pass names what a finding at
// such a branch must assume.
#pragma once

#include "clang-plugin/analysis/balance/Balance.h"

namespace mpilint {

/// What the passes see of a function that has been executed.
struct IdiomScope {
  const Function &function;
  const Models &models;
  const Paths &paths;
  const FlowGraph &flow;
  const Values &values;
  /// For each block, its condition or `none`.
  llvm::ArrayRef<ValueId> conditions;
  llvm::ArrayRef<Occurrence> occurrences;
  llvm::ArrayRef<Imbalance> imbalances;

  const Instruction &testOf(BlockId branch) const { return function.code[flow[branch].end - 1]; }
};

Assumptions impliedByReduction(const IdiomScope &scope, const Imbalance &imbalance);
Assumptions innerBound(const IdiomScope &scope, const Imbalance &imbalance);
Assumptions likeSides(const IdiomScope &scope, const Imbalance &imbalance);
Assumptions ownCommunicators(const IdiomScope &scope, const Imbalance &imbalance);
Assumptions routineDifference(const IdiomScope &scope, const Imbalance &imbalance);
Assumptions staggeredLoops(const IdiomScope &scope, const Imbalance &imbalance);
Assumptions takingTurns(const IdiomScope &scope, const Imbalance &imbalance);
Assumptions twoRanks(const IdiomScope &scope, const Imbalance &imbalance);

inline constexpr std::array idiomPasses{impliedByReduction, innerBound,        likeSides,
                                        ownCommunicators,   routineDifference, staggeredLoops,
                                        takingTurns,        twoRanks};

} // namespace mpilint
