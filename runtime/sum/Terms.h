// Adds whole arrays to a wide sum, at close to the speed of memory.
#pragma once

#include "runtime/sum/WideSum.h"

#include <cstddef>

namespace mpilint::sum {

/// The values `x[i]`, or with `y` the unrounded products `x[i] * y[i]`.
struct Terms {
  const double *x;
  const double *y;
  std::size_t count;
};

void addExactly(WideSum &sum, const Terms &terms);
void addExactly(WideSum &sum, std::span<const float> values);

/// Keeps at least 130 bits below the largest term, so that its speed hardly depends on the terms'
/// range. Returns a bound on what it drops, which is nothing if that range is narrow.
ErrorBound addLeadingBits(WideSum &sum, const Terms &terms);

} // namespace mpilint::sum
