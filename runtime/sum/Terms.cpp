// Splits an array into blocks, and sums each in the way that suits its magnitudes. Those are
// guessed, and summing finds out whether the guess was right, so that most blocks are read once. No
// step rounds unnoticed, which is why every instruction set gives the same bits.
#include "runtime/sum/Terms.h"

#include "runtime/base/FloatEnvironment.h"
#include "runtime/sum/InstructionSets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/sum/Terms.cpp"
#include <hwy/foreach_target.h>

#include "runtime/sum/Slices-inl.h"
#include "runtime/sum/Table-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mpilint::sum::HWY_NAMESPACE {
namespace {

/// A sum of zeros is -0 if all of them are.
template <bool Products> void addZeros(WideSum &sum, const Terms &block) {
  if (sum.has(WideSum::Other))
    return;
  std::uint64_t signs = ~0ULL;
  for (std::size_t i = 0; i < block.count; ++i)
    signs &= std::bit_cast<std::uint64_t>(block.x[i]) ^
             (Products ? std::bit_cast<std::uint64_t>(block.y[i]) : 0);
  sum.note((signs >> 63) != 0 ? WideSum::MinusZero : WideSum::Other);
}

template <bool Products> class Summer {
public:
  Summer(WideSum &sum, bool exact) : sum_(sum), exact_(exact) {}

  HWY_INLINE ErrorBound run(const Terms &terms) {
    for (std::size_t done = 0, count = 0; done < terms.count; done += count) {
      const std::size_t left = terms.count - done;
      count = left <= blockLength ? left : std::min(blockLength, left - maxLanes);
      addBlock({terms.x + done, Products ? terms.y + done : nullptr, count});
    }
    if (!hasLost())
      return {};
    return {lostBelow_ + static_cast<int>(std::bit_width(terms.count))};
  }

private:
  /// Up to here, reading a block twice costs less than a guess.
  static constexpr std::size_t shortBlock = 512;

  bool hasLost() const { return lostBelow_ != ErrorBound::none; }

  /// While the windows stay as they are, a block need not wait for the end of the one before.
  HWY_INLINE void guess(const Terms &block) {
    // A look at each block's ends keeps up with terms that grow or shrink steadily.
    const Magnitudes sample =
        previous_.allZero() ? sampleOf<Products, 8>(block) : sampleOf<Products, 1>(block);
    if (!guess_.accept(sample) || (sample.bottom < guess_.bottom() && !hasLost()))
      guess_ = Windows::around<Products>(previous_ | sample, exact_);
  }

  HWY_INLINE void addBlock(const Terms &block) {
    if (block.count > shortBlock)
      guess(block);
    Windows windows = guess_;
    const Magnitudes found = windows.count != 0
                                 ? runFor<TryInSlices, Products>(sum_, block, windows)
                                 : magnitudesOf<Products>(block);
    if (found.allZero())
      return addZeros<Products>(sum_, block);
    if (!windows.accept(found)) {
      guess_ = {};
      windows = Windows::holding<Products>(found, exact_);
      if (windows.count != 0)
        runFor<AddInSlices, Products>(sum_, block, windows);
      else
        addInTable<Products>(sum_, block, found);
    }
    if (windows.mayDrop && found.bottom < windows.bottom())
      lostBelow_ = std::max(lostBelow_, windows.bottom() - (Products ? errorShift : 0));
    if (found.top - found.bottom <= (windows.count - 1) * Windows::width && !hasLost())
      guess_ = {};
    previous_ = found;
  }

  WideSum &sum_;
  const bool exact_;
  Windows guess_;
  Magnitudes previous_;
  int lostBelow_ = ErrorBound::none; ///< No term has lost more than this power of two.
};

template <bool Products>
HWY_INLINE ErrorBound addAny(WideSum &sum, const Terms &terms, bool exact) {
  if constexpr (!Products || HWY_NATIVE_FMA)
    if (terms.count >= maxLanes)
      return Summer<Products>(sum, exact).run(terms);
  addOneByOne<Products>(sum, terms);
  return {};
}

} // namespace

ErrorBound addTerms(WideSum &sum, const Terms &terms, bool exact) {
  return terms.y != nullptr ? addAny<true>(sum, terms, exact) : addAny<false>(sum, terms, exact);
}

void addFloats(WideSum &sum, std::span<const float> values) {
  alignas(64) std::array<double, blockLength> widened;
  for (std::size_t done = 0; done < values.size(); done += blockLength) {
    const std::size_t count = std::min(blockLength, values.size() - done);
    std::copy_n(&values[done], count, widened.data());
    addTerms(sum, {widened.data(), nullptr, count}, true);
  }
}

} // namespace mpilint::sum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mpilint::sum {

void addExactly(WideSum &sum, const Terms &terms) {
  const DefaultFloatEnvironment environment;
  MPILINT_DISPATCH(addTerms)(sum, terms, true);
}

void addExactly(WideSum &sum, std::span<const float> values) {
  const DefaultFloatEnvironment environment;
  MPILINT_DISPATCH(addFloats)(sum, values);
}

ErrorBound addLeadingBits(WideSum &sum, const Terms &terms) {
  const DefaultFloatEnvironment environment;
  return MPILINT_DISPATCH(addTerms)(sum, terms, false);
}

} // namespace mpilint::sum
#endif
