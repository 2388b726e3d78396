// Code that calls one routine for the ranks with data and another, or the same with other
// arguments, for the rest has been written to match. The routines' own tests hide whether it does.
// So do two loops of the same calls, such as a master's and its workers'.
#include "clang-plugin/analysis/idioms/Idioms.h"

namespace mpilint {

Assumptions likeSides(const IdiomScope &, const Imbalance &imbalance) {
  return assumeIf(imbalance.hasLikeSides, Assumption::LikeSides);
}

} // namespace mpilint
