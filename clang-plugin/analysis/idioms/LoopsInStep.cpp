// Two loops of the same calls, such as a master's and its workers', may well be in step.
#include "clang-plugin/analysis/idioms/Idioms.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint {

Assumptions loopsInStep(const IdiomScope &, const Imbalance &imbalance) {
  return assumeIf(imbalance.hasLikeLoops, Assumption::LoopsInStep);
}

} // namespace mpilint
