// Reads a block of terms in vectors, and finds the range of their magnitudes.
// Highway includes this once for each instruction set.
#if defined(MPILINT_SUM_BLOCK) == defined(HWY_TARGET_TOGGLE)
#ifdef MPILINT_SUM_BLOCK
#undef MPILINT_SUM_BLOCK
#else
#define MPILINT_SUM_BLOCK
#endif

#include "runtime/sum/Magnitudes.h"
#include "runtime/sum/Terms.h"
#include "runtime/sum/Vectors-inl.h"

#include <hwy/cache_control.h>

HWY_BEFORE_NAMESPACE();
namespace mpilint::sum::HWY_NAMESPACE {

/// A block has from `maxLanes` terms to this many.
inline constexpr std::size_t blockLength = 2048;

template <bool Products> void addOneByOne(WideSum &sum, const Terms &terms) {
  for (std::size_t i = 0; i < terms.count; ++i)
    Products ? sum.addProduct(terms.x[i], terms.y[i]) : sum.add(terms.x[i]);
}

/// Calls `visitor.visit(x, y)` on each vector of terms, padded with zeros. Returns how many terms
/// that makes.
template <bool Products, bool Prefetches, class Visitor>
HWY_INLINE std::size_t visitBlock(const Terms &block, Visitor &visitor) {
  constexpr std::size_t prefetchDistance = 512;
  const Doubles tag;
  const std::size_t lanes = hn::Lanes(tag);
  const double *x = block.x;
  const double *y = Products ? block.y : x;
  // A load that straddles two cache lines costs as much as two.
  const std::size_t head = -(reinterpret_cast<std::uintptr_t>(x) / sizeof(double)) % lanes;
  const auto visitAt = [&](std::size_t index) HWY_ATTR __attribute__((always_inline)) {
    if constexpr (Prefetches)
      hwy::Prefetch(x + index + prefetchDistance);
    if constexpr (Prefetches && Products)
      hwy::Prefetch(y + index + prefetchDistance);
    visitor.visit(loadOnce(x + index), loadOnce(y + index));
  };
  std::size_t done = head;
  // Two vectors of products at a time would take more registers than AVX2 has.
  for (; !Products && done + 2 * lanes <= block.count; done += 2 * lanes) {
    visitAt(done);
    visitAt(done + lanes);
  }
  for (; done + lanes <= block.count; done += lanes)
    visitAt(done);
  const auto inHead = hn::FirstN(tag, head);
  visitor.visit(hn::IfThenElseZero(inHead, hn::LoadU(tag, x)),
                hn::IfThenElseZero(inHead, hn::LoadU(tag, y)));
  const std::size_t last = block.count - lanes;
  const auto beforeTail = hn::FirstN(tag, done - last);
  visitor.visit(hn::IfThenZeroElse(beforeTail, hn::LoadU(tag, x + last)),
                hn::IfThenZeroElse(beforeTail, hn::LoadU(tag, y + last)));
  return done - head + 2 * lanes;
}

/// Rounded. The visitors of a block all get it from here, so that the compiler computes it once.
HWY_INLINE DoubleVector productOf(DoubleVector x, DoubleVector y) {
  return hn::MulAdd(x, y, hn::Zero(Doubles()));
}

/// Unless it `FindsBottom`, it takes the terms to reach down to the last bit that there is.
template <bool Products, bool FindsBottom = true> class MagnitudeFinder {
public:
  HWY_INLINE void visit(DoubleVector x, DoubleVector y) {
    largest_.set(UpperMaximum::of(Words(), largest_.get(), highKey(x, y)));
    if constexpr (FindsBottom)
      smallest_.set(signedUpperMinimum(smallest_.get(), lowKey(x, y)));
  }

  HWY_INLINE Magnitudes found() const {
    // With these bits flipped, the least signed number is the greatest unsigned one.
    constexpr std::uint64_t flip = ~0ULL >> 1;
    const auto [most, flipped] =
        foldLanes<UpperMaximum>(largest_.get(), hn::Xor(smallest_.get(), hn::Set(Words(), flip)));
    const auto exponentField = [](std::uint64_t key) {
      return std::max(static_cast<int>(key >> 52 & 0x7ff), 1);
    };
    const std::uint64_t least = FindsBottom ? flipped ^ flip : ~flip;
    // A NaN may have a low key without a sign, as zeros do.
    const bool onlyZeros =
        Products ? least >> 63 == 0 && exponentField(most) == 1 : most >> 63 == 0;
    if (onlyZeros)
      return {};
    return {exponentField(most) - 1022, exponentField(least) - 1075};
  }

private:
  /// The bits of a term's magnitude, or one less, and a sign bit unless the term is zero. As a
  /// signed number, the key of a zero is thus above all others.
  static HWY_INLINE WordVector lowKey(DoubleVector x, DoubleVector y) {
    if constexpr (!Products)
      return hn::Sub(hn::BitCast(Words(), hn::Or(x, hn::SignBit(Doubles()))), hn::Set(Words(), 1));
    // A product and its opposite are both +0 if a factor is zero, but not if they underflow.
    const DoubleVector opposite = hn::NegMulAdd(x, y, hn::Zero(Doubles()));
    return hn::BitCast(Words(), hn::Or(productOf(x, y), opposite));
  }

  /// As an unsigned number, it grows with the magnitude, and is greatest for a NaN.
  static HWY_INLINE WordVector highKey(DoubleVector x, DoubleVector y) {
    return Products ? hn::BitCast(Words(), hn::Abs(productOf(x, y))) : lowKey(x, y);
  }

  RunningWords<int> largest_;
  RunningWords<int> smallest_;
};

template <bool Products> HWY_INLINE Magnitudes magnitudesOf(const Terms &block) {
  MagnitudeFinder<Products> finder;
  visitBlock<Products, false>(block, finder);
  return finder.found();
}

/// Looks at so many pairs of vectors, from both ends of a long block to its middle.
template <bool Products, std::size_t Pairs> HWY_INLINE Magnitudes sampleOf(const Terms &block) {
  const double *y = Products ? block.y : block.x;
  const std::size_t last = block.count - hn::Lanes(Doubles());
  const std::size_t stride = block.count / (2 * Pairs);
  MagnitudeFinder<Products> finder;
  for (std::size_t first = 0; first < Pairs * stride; first += stride) {
    finder.visit(loadOnce(block.x + first), loadOnce(y + first));
    finder.visit(loadOnce(block.x + last - first), loadOnce(y + last - first));
  }
  return finder.found();
}

} // namespace mpilint::sum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
