// Each rank may visit its own communicators, if the members of each do.
#include "clang-plugin/analysis/idioms/Idioms.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint {

Assumptions ownCommunicators(const IdiomScope &scope, const Imbalance &imbalance) {
  return assumeIf(imbalance.indexed && scope.testOf(imbalance.block).has(Instruction::Loop),
                  Assumption::OwnCommunicators);
}

} // namespace mpilint
