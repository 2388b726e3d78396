// Cuts each term into 52-bit slices at fixed places, and sums each slice in integer vectors.
//
// Adding 1.5 * 2^(u + 52) to a small enough x rounds it to a multiple of 2^u, and leaves that
// multiple as an integer in the low bits of the result. What the rounding cut off is exact, and
// goes to the next slice. The places are guessed from the last block of terms, and the sweep itself
// finds out whether they fitted, so memory is read once. No step rounds unnoticed, which is why
// every instruction set gives the same bits.
#include "runtime/sum/Terms.h"

#include "runtime/base/FloatEnvironment.h"
#include "runtime/sum/InstructionSets.h"

#include <bit>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/sum/Terms.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mpilint::sum::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::CappedTag<double, 8>;
using Words = hn::RebindToUnsigned<Doubles>;
// Comparing the upper halves of words is enough, and more instruction sets can do it.
#if HWY_TARGET == HWY_SCALAR
using Halves = Words;
#else
using Halves = hn::Repartition<std::uint32_t, Doubles>;
#endif
using DoubleVector = hn::Vec<Doubles>;
using WordVector = hn::Vec<Words>;
using HalfVector = hn::Vec<Halves>;

constexpr std::size_t maxLanes = 8;
constexpr std::size_t maxGroup = 4 * maxLanes;
/// Fewer terms are quicker added one by one.
constexpr std::size_t fewestForVectors = 6;
/// A slice is at most 2^51, so this many add up within 63 bits.
constexpr std::size_t blockLength = 2048;
constexpr int sliceBits = 52;
constexpr int maxSlices = 42;
/// Above this, the constant that cuts the first slice would overflow.
constexpr int highestTop = 1021;
/// A product's rounding error is cut like the product, this many bits lower.
constexpr int errorShift = 53;
/// Room left above the largest term so far, so that the next block is likely to fit.
constexpr int headroom = 6;
constexpr std::size_t prefetchDistance = 512;

/// Read from `maxGroup - n` on, it clears the first n terms of a group.
constexpr auto skipMasks = [] {
  std::array<std::uint64_t, 2 * maxGroup> masks{};
  std::fill(masks.begin() + maxGroup, masks.end(), ~0ULL);
  return masks;
}();

/// Four vectors of terms.
struct Group {
  const double *x;
  const double *y;
  std::size_t skipped; ///< So many at the start have been added already.
};

/// Slices for terms below 2^top.
struct Window {
  int top;
  int slices;
  int floor; ///< No slice is cut below 2^floor.

  int unit(int slice) const { return std::max(top + 1 - sliceBits * (slice + 1), floor); }
  int bottom() const { return unit(slices - 1); }
};

/// The terms of a block are below 2^top, and multiples of 2^bottom.
struct Range {
  int top;
  int bottom;
  bool allTiny; ///< All are zero, or too small to tell.
};

/// What one sweep's slices add up to.
struct Totals {
  void addTo(WideSum &sum, const Window &window) const {
    for (int slice = 0; slice < window.slices; ++slice)
      sum.addScaled(ofSlice[slice], window.unit(slice));
  }

  std::int64_t ofSlice[maxSlices];
};

/// With a `Fixed` number of slices the sums stay in registers. 0 takes the number from the window.
template <int Fixed> class Slicer {
public:
  HWY_INLINE explicit Slicer(const Window &window) : slices_(window.slices) {
    for (int slice = 0; slice < slices(); ++slice) {
      cutters_[slice] = std::bit_cast<double>(
          static_cast<std::uint64_t>(window.unit(slice) + 1075) << 52 | 1ULL << 51);
      hn::Store(hn::Zero(Words()), Words(), sums_[slice]);
    }
  }

  HWY_INLINE void add(DoubleVector a, DoubleVector b, DoubleVector c, DoubleVector d) {
    for (int slice = 0; slice < slices(); ++slice) {
      const DoubleVector cutter = hn::Set(Doubles(), cutters_[slice]);
      const WordVector cuts =
          hn::Add(hn::Add(cut(a, cutter), cut(b, cutter)), hn::Add(cut(c, cutter), cut(d, cutter)));
      hn::Store(hn::Add(hn::Load(Words(), sums_[slice]), cuts), Words(), sums_[slice]);
    }
  }

  HWY_INLINE void finish(std::size_t termCount, Totals &totals) const {
    // The sums wrap by design, and GCC's intrinsic for adding lanes would add them as signed.
    for (int slice = 0; slice < slices(); ++slice)
      totals.ofSlice[slice] =
          static_cast<std::int64_t>(std::reduce(sums_[slice], sums_[slice] + hn::Lanes(Words())) -
                                    termCount * std::bit_cast<std::uint64_t>(cutters_[slice]));
  }

private:
  static constexpr int capacity = Fixed != 0 ? Fixed : maxSlices;

  static HWY_INLINE WordVector cut(DoubleVector &rest, DoubleVector cutter) {
    const DoubleVector shifted = hn::Add(rest, cutter);
    rest = hn::Sub(rest, hn::Sub(shifted, cutter));
    return hn::BitCast(Words(), shifted);
  }
  HWY_INLINE int slices() const { return Fixed != 0 ? Fixed : slices_; }

  alignas(64) std::uint64_t sums_[capacity][maxLanes];
  double cutters_[capacity];
  int slices_;
};

/// Sums one array of at least `maxGroup` terms. Unless `Exact`, it keeps only two slices.
template <bool Products, bool Exact> class Summer {
public:
  explicit Summer(WideSum &sum) : sum_(sum) {}

  ErrorBound run(const Terms &terms) {
    fit(firstLook(terms));
    for (std::size_t done = 0; done < terms.count; done += blockLength)
      addBlock(terms.x + done, Products ? terms.y + done : nullptr,
               std::min(blockLength, terms.count - done));
    if (droppedBelow_ == ErrorBound::none)
      return {};
    return {droppedBelow_ + static_cast<int>(std::bit_width(terms.count))};
  }

private:
  static constexpr int lowestBottom = Products ? -1074 + errorShift : -1074;
  /// Knowing that nothing was dropped settles ties and zero sums. For products it costs too much.
  static constexpr bool findsBottom = Exact || !Products;

  /// So that the first block is unlikely to be swept twice.
  static HWY_INLINE Range firstLook(const Terms &terms) {
    HalfVector largest = hn::Zero(Halves());
    HalfVector smallest = hn::Not(hn::Zero(Halves()));
    DoubleVector term, error;
    for (std::size_t index = 0; index < maxGroup; index += hn::Lanes(Doubles()))
      load<false>({terms.x, terms.y, 0}, index, term, error, largest, smallest);
    return rangeOf(largest, smallest);
  }

  void addBlock(const double *x, const double *y, std::size_t count) {
    const Range range = sweep(x, y, count);
    if (range.allTiny && addZeros(x, y, count))
      return;
    if (range.top > highestTop || (Exact && range.bottom < lowestBottom)) {
      for (std::size_t i = 0; i < count; ++i)
        Products ? sum_.addProduct(x[i], y[i]) : sum_.add(x[i]);
      return;
    }
    if (range.top > window_.top || (Exact && range.bottom < window_.bottom())) {
      fit(range);
      sweep(x, y, count);
    }
    values_.addTo(sum_, window_);
    if constexpr (Products)
      errors_.addTo(sum_, errorWindow());
    if constexpr (Exact)
      fit(range);
    else if (!findsBottom || range.bottom < window_.bottom())
      droppedBelow_ = std::max(droppedBelow_, window_.bottom());
  }

  Window errorWindow() const {
    return {window_.top - errorShift, Exact ? window_.slices : 1, -1074};
  }

  void fit(const Range &range) {
    if (range.top > highestTop)
      return;
    int top = range.top + headroom;
    int slices = 2;
    if (Exact && range.bottom < range.top) {
      const int needed = range.top - range.bottom + 1;
      slices = (needed + headroom + sliceBits - 1) / sliceBits;
      top = range.top + (slices * sliceBits - needed) / 3;
    }
    window_ = {std::min(top, highestTop), slices, lowestBottom};
  }

  /// Adds the block if all its terms are zeros, whose signs then matter.
  bool addZeros(const double *x, const double *y, std::size_t count) {
    std::uint64_t anyBits = 0;
    std::uint64_t signs = ~0ULL;
    for (std::size_t i = 0; i < count; ++i) {
      const auto a = std::bit_cast<std::uint64_t>(x[i]);
      const auto b = Products ? std::bit_cast<std::uint64_t>(y[i]) : 1;
      anyBits |= std::min(a << 1, b << 1);
      signs &= a ^ b;
    }
    if (anyBits == 0)
      sum_.note((signs >> 63) != 0 ? WideSum::MinusZero : WideSum::Other);
    return anyBits == 0;
  }

  Range sweep(const double *x, const double *y, std::size_t count) {
    if constexpr (!Exact)
      return sweepWith<2, 1>(x, y, count);
    else if (window_.slices == 2)
      return sweepWith<2, 2>(x, y, count);
    else if (window_.slices == 3)
      return sweepWith<3, 3>(x, y, count);
    else
      return sweepWith<0, 0>(x, y, count);
  }

  template <int ValueSlices, int ErrorSlices>
  HWY_NOINLINE Range sweepWith(const double *x, const double *y, std::size_t count) {
    Slicer<ValueSlices> values(window_);
    Slicer<ErrorSlices> errors(Products ? errorWindow() : Window{0, 0, 0});
    const std::size_t lanes = hn::Lanes(Doubles());
    const std::size_t group = 4 * lanes;
    HalfVector largest = hn::Zero(Halves());
    HalfVector smallest = hn::Not(hn::Zero(Halves()));

    const auto addGroup = [&](const Group &terms, auto skips) HWY_ATTR
        __attribute__((always_inline)) {
          DoubleVector term0, term1, term2, term3, error0, error1, error2, error3;
          HalfVector most = hn::Zero(Halves());
          HalfVector least = hn::Not(hn::Zero(Halves()));
          load<skips>(terms, 0, term0, error0, most, least);
          load<skips>(terms, lanes, term1, error1, most, least);
          load<skips>(terms, 2 * lanes, term2, error2, most, least);
          load<skips>(terms, 3 * lanes, term3, error3, most, least);
          largest = hn::Max(largest, most);
          if constexpr (findsBottom)
            smallest = hn::Min(smallest, least);
          values.add(term0, term1, term2, term3);
          if constexpr (Products)
            errors.add(error0, error1, error2, error3);
        };

    std::size_t done = 0;
    for (; done + group <= count; done += group) {
      for (std::size_t line = 0; line < group; line += 8) {
        hwy::Prefetch(x + done + prefetchDistance + line);
        if constexpr (Products)
          hwy::Prefetch(y + done + prefetchDistance + line);
      }
      addGroup({x + done, Products ? y + done : nullptr, 0}, std::false_type());
    }
    if (done < count) {
      // The last group overlaps the one before, which may be in the previous block.
      done += group;
      addGroup({x + count - group, Products ? y + count - group : nullptr, done - count},
               std::true_type());
    }
    values.finish(done, values_);
    if constexpr (Products)
      errors.finish(done, errors_);
    return rangeOf(largest, smallest);
  }

  static HWY_INLINE Range rangeOf(HalfVector largest, HalfVector smallest) {
    // Only the upper half of each word is meaningful: its magnitude's leading bits.
    const std::uint64_t most = hn::GetLane(hn::MaxOfLanes(Words(), hn::BitCast(Words(), largest)));
    const std::uint64_t least =
        findsBottom ? hn::GetLane(hn::MinOfLanes(Words(), hn::BitCast(Words(), smallest))) : ~0ULL;
    const auto exponentField = [](std::uint64_t doubled) {
      return std::max(static_cast<int>(doubled >> 53), 1);
    };
    return {exponentField(most) - 1022, exponentField(least) - 1075, most == 0};
  }

  template <bool Skips>
  static HWY_INLINE DoubleVector loadFrom(const double *values, std::size_t index,
                                          std::size_t skipped) {
    const DoubleVector all = hn::LoadU(Doubles(), values + index);
    if constexpr (!Skips)
      return all;
    return hn::And(
        all, hn::BitCast(Doubles(), hn::LoadU(Words(), &skipMasks[maxGroup - skipped + index])));
  }

  template <bool Skips>
  static HWY_INLINE void load(const Group &terms, std::size_t index, DoubleVector &term,
                              DoubleVector &error, HalfVector &most, HalfVector &least) {
    const DoubleVector a = loadFrom<Skips>(terms.x, index, terms.skipped);
    const DoubleVector b = Products ? loadFrom<Skips>(terms.y, index, terms.skipped) : a;
    term = Products ? hn::Mul(a, b) : a;
    if constexpr (Products)
      error = hn::MulSub(a, b, term);
    const WordVector bits = hn::BitCast(Words(), term);
    const WordVector doubled = hn::Add(bits, bits);
    const HalfVector magnitude = hn::BitCast(Halves(), doubled);
    most = index == 0 ? magnitude : hn::Max(most, magnitude);
    if constexpr (findsBottom) {
      // True zeros become all ones, and so stay out of the minimum; underflowed products do not.
      const DoubleVector zero = hn::Zero(Doubles());
      const WordVector key =
          Products
              ? hn::IfThenElse(hn::RebindMask(Words(), hn::Or(hn::Eq(a, zero), hn::Eq(b, zero))),
                               hn::Set(Words(), ~0ULL), doubled)
              : hn::Sub(doubled, hn::Set(Words(), 1));
      const HalfVector halves = hn::BitCast(Halves(), key);
      least = index == 0 ? halves : hn::Min(least, halves);
    }
  }

  Totals values_;
  Totals errors_;
  Window window_ = {0, 2, lowestBottom};
  WideSum &sum_;
  int droppedBelow_ = ErrorBound::none; ///< No term has lost more than this power of two.
};

template <bool Products, bool Exact> ErrorBound addAny(WideSum &sum, const Terms &terms) {
  if (terms.count < fewestForVectors || (Products && !HWY_NATIVE_FMA)) {
    for (std::size_t i = 0; i < terms.count; ++i)
      Products ? sum.addProduct(terms.x[i], terms.y[i]) : sum.add(terms.x[i]);
    return {};
  }
  if (terms.count >= maxGroup)
    return Summer<Products, Exact>(sum).run(terms);
  // Adding -0 changes no sum, not even the sign of a zero.
  std::array<double, maxGroup> x, y;
  x.fill(-0.0);
  std::copy_n(terms.x, terms.count, x.data());
  if constexpr (Products) {
    y.fill(0.0);
    std::copy_n(terms.y, terms.count, y.data());
  }
  return Summer<Products, Exact>(sum).run({x.data(), Products ? y.data() : nullptr, maxGroup});
}

} // namespace

ErrorBound addTerms(WideSum &sum, const Terms &terms, bool exact) {
  if (terms.y != nullptr)
    return exact ? addAny<true, true>(sum, terms) : addAny<true, false>(sum, terms);
  return exact ? addAny<false, true>(sum, terms) : addAny<false, false>(sum, terms);
}

} // namespace mpilint::sum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mpilint::sum {

void addExactly(WideSum &sum, const Terms &terms) {
  const DefaultFloatEnvironment environment;
  MPILINT_DISPATCH(addTerms)(sum, terms, true);
}

ErrorBound addLeadingBits(WideSum &sum, const Terms &terms) {
  const DefaultFloatEnvironment environment;
  return MPILINT_DISPATCH(addTerms)(sum, terms, false);
}

} // namespace mpilint::sum
#endif
