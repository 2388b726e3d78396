// Each rank may visit its own communicators, if the members of each do. What it tests may be the
// number of its own.
#include "clang-plugin/analysis/idioms/Idioms.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint {

Assumptions ownCommunicators(const IdiomScope &scope, const Imbalance &imbalance) {
  if (!imbalance.indexed)
    return {};
  // An object that is picked from an array mostly has the communicator of all the others.
  const PathId handle = scope.paths[imbalance.comm].parent;
  const bool picksHandle = handle != none && scope.paths[handle].kind != Path::Kind::Field;
  return assumeIf(
      scope.testOf(imbalance.block).has(Instruction::Loop) ||
          (picksHandle && !scope.values[scope.conditions[imbalance.block]].dependsOnRankAlone()),
      Assumption::OwnCommunicators);
}

} // namespace mpilint
