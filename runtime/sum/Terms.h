// Adds whole arrays to a wide sum, at close to the speed of memory.
#pragma once

#include "runtime/sum/WideSum.h"

#include <cstddef>
#include <optional>

namespace mpilint {

/// The values `x[i]`, or with `y` the unrounded products `x[i] * y[i]`.
struct Terms {
  const double *x;
  const double *y;
  std::size_t count;
};

void addExactly(WideSum &sum, const Terms &terms);

/// Keeps about 95 bits below the largest term, so that its speed does not depend on the terms'
/// range, and adds a bound on what it drops to `error`.
void addLeadingBits(WideSum &sum, WideSum &error, const Terms &terms);

/// What every number within `error` of `sum` rounds to, if that is one double.
std::optional<double> roundInterval(const WideSum &sum, const WideSum &error);

} // namespace mpilint
