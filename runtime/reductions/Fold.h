// Combines the ranks' contributions, for predefined ops on floating-point types.
#pragma once

#include "runtime/base/Layers.h"

#include <cstddef>
#include <cstdint>
#include <span>

namespace mpilint::reductions {

/// One array of packed elements per rank, in rank order.
using Rows = std::span<const std::byte *const>;
using OutputRows = std::span<std::byte *const>;

enum class Arithmetic : std::uint8_t { Sum, ExactSum, Prod, Max, Min, MaxLoc, MinLoc };
enum class Real : std::uint8_t { Float, Double, LongDouble };
enum class Shape : std::uint8_t { Scalar, Complex, WithInt, WithReal };

/// Combines the first `bytes` of all rows, column by column, into `result`, which may be a row.
/// Every NaN that it writes is the positive quiet one.
using FoldKernel = void (*)(Rows rows, std::size_t bytes, std::byte *result);

/// Null if the op is not defined on the type. An exact sum of long doubles is an ordered one.
FoldKernel findFoldKernel(Arithmetic arithmetic, Real real, Shape shape);

/// Writes the correctly rounded sum of rows 0 to i to `results[i]`, which overlaps no row.
void scanExactly(Real real, Rows rows, std::size_t bytes, OutputRows results);

namespace detail {
FoldKernel findVectorKernel(Arithmetic arithmetic, Real real);
} // namespace detail

} // namespace mpilint::reductions
