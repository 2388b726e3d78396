// The public accumulator, seen from inside.
#pragma once

#include "runtime/sum/WideSum.h"

#include <mpilint/sum.h>

namespace mpilint::sum {

static_assert(sizeof(WideSum) == sizeof(mpilint_acc) && alignof(WideSum) == alignof(mpilint_acc));

inline WideSum &wide(mpilint_acc *acc) { return *reinterpret_cast<WideSum *>(acc); }
inline const WideSum &wide(const mpilint_acc *acc) {
  return *reinterpret_cast<const WideSum *>(acc);
}

} // namespace mpilint::sum
