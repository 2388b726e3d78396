// The kernels for floats and doubles. Lanes are columns, so the vector width changes no bit.
#include "runtime/reductions/Fold.h"
#include "runtime/sum/InstructionSets.h"
#include "runtime/sum/WideSum.h"

#include <cstring>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/reductions/VectorFold.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mpilint::reductions::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Tag> HWY_INLINE hn::Vec<Tag> load(Tag tag, const std::byte *place) {
  return hn::LoadU(tag, reinterpret_cast<const hn::TFromD<Tag> *>(place));
}

/// Which NaN an operation returns depends on the processor and on the order of its operands.
template <class Tag> HWY_INLINE void store(Tag tag, hn::Vec<Tag> value, std::byte *place) {
  using Value = hn::TFromD<Tag>;
  const auto nan = hn::Set(tag, std::numeric_limits<Value>::quiet_NaN());
  hn::StoreU(hn::IfThenElse(hn::Eq(value, value), value, nan), tag,
             reinterpret_cast<Value *>(place));
}

template <Arithmetic Op, class Vector> HWY_INLINE Vector combine(Vector a, Vector b) {
  if constexpr (Op == Arithmetic::Sum) {
    return hn::Add(a, b);
  } else if constexpr (Op == Arithmetic::Prod) {
    return hn::Mul(a, b);
  } else {
    // IEEE 754's maximum and minimum: -0 is below +0, and a NaN wins. Its bits survive an OR.
    constexpr bool largest = Op == Arithmetic::Max;
    const Vector low = largest ? b : a;
    const Vector high = largest ? a : b;
    const Vector tie =
        largest ? hn::IfThenElse(hn::Eq(a, b), hn::And(a, b), hn::Or(a, b)) : hn::Or(a, b);
    return hn::IfThenElse(hn::Gt(high, low), a, hn::IfThenElse(hn::Lt(high, low), b, tie));
  }
}

/// Folds as many whole vectors as there are from `offset` on, and returns where it stopped.
template <Arithmetic Op, class Tag>
HWY_INLINE std::size_t foldVectors(Tag tag, Rows rows, std::size_t offset, std::size_t bytes,
                                   std::byte *result) {
  const std::size_t width = hn::Lanes(tag) * sizeof(hn::TFromD<Tag>);
  // Each column is one chain of dependent operations, so four vectors run side by side.
  for (; offset + 4 * width <= bytes; offset += 4 * width) {
    auto a = load(tag, rows[0] + offset);
    auto b = load(tag, rows[0] + offset + width);
    auto c = load(tag, rows[0] + offset + 2 * width);
    auto d = load(tag, rows[0] + offset + 3 * width);
    for (const std::byte *row : rows.subspan(1)) {
      a = combine<Op>(a, load(tag, row + offset));
      b = combine<Op>(b, load(tag, row + offset + width));
      c = combine<Op>(c, load(tag, row + offset + 2 * width));
      d = combine<Op>(d, load(tag, row + offset + 3 * width));
    }
    store(tag, a, result + offset);
    store(tag, b, result + offset + width);
    store(tag, c, result + offset + 2 * width);
    store(tag, d, result + offset + 3 * width);
  }
  for (; offset + width <= bytes; offset += width) {
    auto total = load(tag, rows[0] + offset);
    for (const std::byte *row : rows.subspan(1))
      total = combine<Op>(total, load(tag, row + offset));
    store(tag, total, result + offset);
  }
  return offset;
}

template <Arithmetic Op, class Value> void fold(Rows rows, std::size_t bytes, std::byte *result) {
  const std::size_t done = foldVectors<Op>(hn::ScalableTag<Value>(), rows, 0, bytes, result);
  foldVectors<Op>(hn::CappedTag<Value, 1>(), rows, done, bytes, result);
}

/// Adds `term` to `sum`, and returns exactly what the rounding lost (Knuth's TwoSum).
template <class Vector> HWY_INLINE Vector addAndGetError(Vector &sum, Vector term) {
  const Vector before = sum;
  sum = hn::Add(before, term);
  const Vector termPart = hn::Sub(sum, before);
  return hn::Add(hn::Sub(before, hn::Sub(sum, termPart)), hn::Sub(term, termPart));
}

/// The true sum is `high + low`, give or take `lost`.
template <class Vector>
HWY_INLINE void addTerm(Vector &high, Vector &low, Vector &lost, Vector term) {
  lost = hn::Add(lost, hn::Abs(addAndGetError(low, addAndGetError(high, term))));
}

/// Stores the sum if both ends of its interval round alike. Infinities and NaN never pass.
template <class Tag, class Vector>
HWY_INLINE bool storeIfCertain(Tag tag, Vector high, Vector low, Vector lost, std::byte *place) {
  using Value = hn::TFromD<Tag>;
  const Vector zero = hn::Zero(tag);
  // Wide enough to cover the roundings of `lost` itself and of `low` plus or minus the margin.
  const Vector lowUlps =
      hn::Mul(hn::Abs(low), hn::Set(tag, 4 * std::numeric_limits<Value>::epsilon()));
  const Vector margin =
      hn::IfThenZeroElse(hn::Eq(lost, zero), hn::Add(hn::Mul(lost, hn::Set(tag, 4)), lowUlps));
  // Subtracting +0 keeps the sign of a sum of -0s, which adding it would not.
  const Vector lower = hn::Sub(high, hn::Sub(margin, low));
  const Vector upper = hn::Add(high, hn::Add(low, margin));
  if (!hn::AllTrue(tag, hn::Eq(lower, upper)))
    return false;
  hn::StoreU(lower, tag, reinterpret_cast<Value *>(place));
  return true;
}

/// Writes the sums of rows 0 to i for the last `results.size()` values of i.
template <class Value>
HWY_NOINLINE void sumWidely(Rows rows, std::size_t begin, std::size_t end, OutputRows results) {
  const std::size_t unwanted = rows.size() - results.size();
  for (std::size_t offset = begin; offset < end; offset += sizeof(Value)) {
    WideSum sum;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      Value value;
      std::memcpy(&value, rows[row] + offset, sizeof value);
      sum.add(value);
      if (row >= unwanted) {
        value = sum.round<Value>();
        std::memcpy(results[row - unwanted] + offset, &value, sizeof value);
      }
    }
  }
}

template <bool Prefixes, class Tag>
HWY_INLINE std::size_t sumVectors(Tag tag, Rows rows, std::size_t offset, std::size_t bytes,
                                  OutputRows results) {
  using Value = hn::TFromD<Tag>;
  const std::size_t width = hn::Lanes(tag) * sizeof(Value);
  for (; offset + width <= bytes; offset += width) {
    auto high = load(tag, rows[0] + offset);
    auto low = hn::Zero(tag);
    auto lost = hn::Zero(tag);
    bool certain = true;
    for (std::size_t row = 1; row < rows.size(); ++row) {
      if constexpr (Prefixes)
        certain &= storeIfCertain(tag, high, low, lost, results[row - 1] + offset);
      addTerm(high, low, lost, load(tag, rows[row] + offset));
    }
    if (!certain || !storeIfCertain(tag, high, low, lost, results.back() + offset)) [[unlikely]]
      sumWidely<Value>(rows, offset, offset + width, results);
  }
  return offset;
}

template <bool Prefixes, class Value>
void sumExactly(Rows rows, std::size_t bytes, OutputRows results) {
  const std::size_t done = sumVectors<Prefixes>(hn::ScalableTag<Value>(), rows, 0, bytes, results);
  sumVectors<Prefixes>(hn::CappedTag<Value, 1>(), rows, done, bytes, results);
}

template <class Value> void foldExactly(Rows rows, std::size_t bytes, std::byte *result) {
  // A single addition is correctly rounded as it is.
  if (rows.size() <= 2)
    fold<Arithmetic::Sum, Value>(rows, bytes, result);
  else
    sumExactly<false, Value>(rows, bytes, {&result, 1});
}

template <class Value> FoldKernel kernelOf(Arithmetic arithmetic) {
  using enum Arithmetic;
  return arithmetic == Sum        ? fold<Sum, Value>
         : arithmetic == ExactSum ? foldExactly<Value>
         : arithmetic == Prod     ? fold<Prod, Value>
         : arithmetic == Max      ? fold<Max, Value>
                                  : fold<Min, Value>;
}

} // namespace

FoldKernel findKernel(Arithmetic arithmetic, Real real) {
  return real == Real::Float ? kernelOf<float>(arithmetic) : kernelOf<double>(arithmetic);
}

void scanSums(Real real, Rows rows, std::size_t bytes, OutputRows results) {
  (real == Real::Float ? sumExactly<true, float> : sumExactly<true, double>)(rows, bytes, results);
}

} // namespace mpilint::reductions::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mpilint::reductions {

FoldKernel detail::findVectorKernel(Arithmetic arithmetic, Real real) {
  return MPILINT_DISPATCH(findKernel)(arithmetic, real);
}

void scanExactly(Real real, Rows rows, std::size_t bytes, OutputRows results) {
  MPILINT_DISPATCH(scanSums)(real, rows, bytes, results);
}

} // namespace mpilint::reductions
#endif
