// Sums a block of a narrow range: cuts each term into slices at fixed places, and adds up each
// slice in integer vectors. Highway includes this once for each instruction set.
#if defined(MPILINT_SUM_SLICES) == defined(HWY_TARGET_TOGGLE)
#ifdef MPILINT_SUM_SLICES
#undef MPILINT_SUM_SLICES
#else
#define MPILINT_SUM_SLICES
#endif

#include "runtime/sum/Block-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mpilint::sum::HWY_NAMESPACE {

inline constexpr int sliceBits = Windows::width / 2;
static_assert(blockLength < 1ULL << (63 - sliceBits));

/// Sums what lies between 2^top and 2^(top - Windows::width) in numbers that are at most 2^top.
///
/// Adding a cutter leaves the number's multiple of its unit as an integer in the low bits of the
/// result. The upper slice is a multiple of the lower cutter's leading bits, so one more
/// subtraction both takes that slice away and puts the lower cutter in its place.
class Window {
public:
  HWY_INLINE void open(int top) { top_ = top; }

  /// Returns the part of `value` that it has added.
  HWY_INLINE DoubleVector add(DoubleVector value) {
    const DoubleVector upper = hn::Add(value, hn::Set(Doubles(), cutter(0)));
    const DoubleVector offset = hn::Sub(hn::Set(Doubles(), cutter(0) + cutter(1)), upper);
    const DoubleVector lower = hn::Add(value, offset);
    sums_[0].set(hn::Add(sums_[0].get(), hn::BitCast(Words(), upper)));
    sums_[1].set(hn::Add(sums_[1].get(), hn::BitCast(Words(), lower)));
    return hn::Sub(lower, offset);
  }

  /// The sums of the lower slices and of the upper ones, in their units.
  HWY_INLINE std::array<std::int64_t, 2> totals(std::size_t termCount) const {
    const WordPair totals = foldLanes<WordSum>(sums_[0].get(), sums_[1].get());
    const auto withoutCutters = [&](int slice) {
      return static_cast<std::int64_t>(totals[slice] -
                                       termCount * std::bit_cast<std::uint64_t>(cutter(slice)));
    };
    return {withoutCutters(1), withoutCutters(0)};
  }
  HWY_INLINE int bottom() const { return unit(1); }

private:
  HWY_INLINE int unit(int slice) const { return top_ - (slice + 1) * sliceBits; }
  HWY_INLINE double cutter(int slice) const { return cutterFor(unit(slice)); }

  RunningWords<unsigned long long> sums_[2];
  int top_;
};

/// `Count` windows, one below the other. Products have as many again for their rounding errors.
///
/// With `SmallIntoErrors`, what the one window cuts off a small product goes into the error. That
/// keeps 53 bits more of it, in less time than another window would take.
template <bool Products, int Count, bool SmallIntoErrors> class Slicer {
public:
  HWY_INLINE explicit Slicer(int top) {
#pragma GCC unroll 4
    for (int index = 0; index < Count; ++index) {
      values_[index].open(top - index * Windows::width);
      if constexpr (Products)
        errors_[index].open(top - index * Windows::width - errorShift);
    }
  }

  HWY_INLINE void visit(DoubleVector x, DoubleVector y) {
    if constexpr (Products) {
      const DoubleVector product = productOf(x, y);
      const DoubleVector added = add(values_, product);
      add(errors_, hn::MulSub(x, y, SmallIntoErrors ? added : product));
    } else {
      add(values_, x);
    }
  }

  HWY_INLINE void addTo(WideSum &sum, std::size_t termCount) const {
    // Adding may call a function, across which no vector stays in its register.
    std::array<std::int64_t, 2> values[Count], errors[Count];
#pragma GCC unroll 4
    for (int index = 0; index < Count; ++index) {
      values[index] = values_[index].totals(termCount);
      if constexpr (Products)
        errors[index] = errors_[index].totals(termCount);
    }
#pragma GCC unroll 4
    for (int index = 0; index < Count; ++index) {
      sum.addScaled(values[index], values_[index].bottom(), sliceBits);
      if constexpr (Products)
        sum.addScaled(errors[index], errors_[index].bottom(), sliceBits);
    }
  }

private:
  /// Returns what the first window has taken.
  static HWY_INLINE DoubleVector add(Window (&windows)[Count], DoubleVector value) {
    const DoubleVector first = windows[0].add(value);
    DoubleVector rest = hn::Sub(value, first);
#pragma GCC unroll 4
    for (int index = 1; index < Count; ++index)
      rest = hn::Sub(rest, windows[index].add(rest));
    return first;
  }

  Window values_[Count];
  Window errors_[Count];
};

/// For windows that accept the block.
template <bool Products, int Count, bool SmallIntoErrors> struct AddInSlices {
  static HWY_NOINLINE void run(WideSum &sum, const Terms &block, Windows windows) {
    Slicer<Products, Count, SmallIntoErrors> slicer(windows.top);
    slicer.addTo(sum, visitBlock<Products, false>(block, slicer));
  }
};

/// Returns the block's magnitudes, and adds it only if the windows accept those.
template <bool Products, int Count, bool SmallIntoErrors> struct TryInSlices {
  static HWY_NOINLINE Magnitudes run(WideSum &sum, const Terms &block, Windows windows) {
    TryInSlices both{Slicer<Products, Count, SmallIntoErrors>(windows.top), {}};
    const std::size_t termCount = visitBlock<Products, true>(block, both);
    const Magnitudes found = both.finder.found();
    if (windows.accept(found) && !found.allZero())
      both.slicer.addTo(sum, termCount);
    return found;
  }

  HWY_INLINE void visit(DoubleVector x, DoubleVector y) {
    finder.visit(x, y);
    slicer.visit(x, y);
  }

  Slicer<Products, Count, SmallIntoErrors> slicer;
  MagnitudeFinder<Products, !SmallIntoErrors> finder;
};

/// Runs the form of `Method` that is compiled for so many windows.
template <template <bool, int, bool> class Method, bool Products, int Count = 1>
HWY_INLINE auto runFor(WideSum &sum, const Terms &block, Windows windows) {
  if constexpr (Products && Count == 1)
    if (windows.mayDrop)
      return Method<true, 1, true>::run(sum, block, windows);
  if constexpr (Count < Windows::mostExact<Products>)
    if (windows.count > Count)
      return runFor<Method, Products, Count + 1>(sum, block, windows);
  return Method<Products, Count, false>::run(sum, block, windows);
}

} // namespace mpilint::sum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
