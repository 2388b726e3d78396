// The vectors that sums are made in. Highway includes this once for each instruction set.
#if defined(MPILINT_SUM_VECTORS) == defined(HWY_TARGET_TOGGLE)
#ifdef MPILINT_SUM_VECTORS
#undef MPILINT_SUM_VECTORS
#else
#define MPILINT_SUM_VECTORS
#endif

#include <array>
#include <bit>
#include <cstdint>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mpilint::sum::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr std::size_t maxLanes = 8;
using Doubles = hn::CappedTag<double, maxLanes>;
using Words = hn::RebindToUnsigned<Doubles>;
using DoubleVector = hn::Vec<Doubles>;
using WordVector = hn::Vec<Words>;
using WordPair = std::array<std::uint64_t, 2>;

/// 1.5 * 2^(unit + 52). Adding it to a small enough number rounds that to a multiple of 2^unit.
constexpr double cutterFor(int unit) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(unit + 1075) << 52 | 1ULL << 51);
}

/// Left to itself, GCC loads a vector again for each use.
HWY_INLINE DoubleVector loadOnce(const double *values) {
  DoubleVector vector = hn::LoadU(Doubles(), values);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  asm("" : "+v"(vector.raw));
#endif
  return vector;
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2

/// A vector that a loop updates, from zero. `Lane` is what GCC's intrinsic for that update computes
/// with: for any other, it would keep two copies.
template <class Lane> class RunningWords {
public:
  HWY_INLINE WordVector get() const { return {(decltype(WordVector::raw))lanes_}; }
  HWY_INLINE void set(WordVector words) { lanes_ = (decltype(lanes_))words.raw; }

private:
  Lane lanes_ [[gnu::vector_size(sizeof(WordVector))]] = {};
};

/// Combines the even lanes, and the odd ones.
template <class Combine, class Tag> HWY_INLINE WordPair foldPairs(Tag, hn::Vec<Tag> pairs) {
  if constexpr (hn::MaxLanes(Tag()) == 2) {
    return {hn::GetLane(pairs), hn::ExtractLane(pairs, 1)};
  } else {
    const hn::Half<Tag> half;
    return foldPairs<Combine>(half,
                              Combine::of(half, hn::LowerHalf(pairs), hn::UpperHalf(half, pairs)));
  }
}

/// Combines the lanes of each. Highway's own functions take twice as long, which short sums notice.
template <class Combine> HWY_INLINE WordPair foldLanes(WordVector a, WordVector b) {
  return foldPairs<Combine>(Words(), Combine::of(Words(), hn::InterleaveLower(Words(), a, b),
                                                 hn::InterleaveUpper(Words(), a, b)));
}

#else

/// Vectors have no size on some instruction sets, so they cannot be members.
template <class Lane> class RunningWords {
public:
  HWY_INLINE WordVector get() const { return hn::Load(Words(), words_); }
  HWY_INLINE void set(WordVector words) { hn::Store(words, Words(), words_); }

private:
  alignas(64) std::uint64_t words_[maxLanes] = {};
};

template <class Combine> HWY_INLINE WordPair foldLanes(WordVector a, WordVector b) {
  return {hn::GetLane(Combine::ofLanes(a)), hn::GetLane(Combine::ofLanes(b))};
}

#endif

/// It wraps by design.
struct WordSum {
  template <class Tag, class Vector> static HWY_INLINE Vector of(Tag, Vector a, Vector b) {
    return hn::Add(a, b);
  }
  static HWY_INLINE WordVector ofLanes(WordVector words) { return hn::SumOfLanes(Words(), words); }
};

/// Comparing only the upper halves of words is enough here, and more instruction sets can do it.
template <class Tag>
using Halves =
    hn::Repartition<std::conditional_t<HWY_TARGET == HWY_SCALAR, std::uint64_t, std::uint32_t>,
                    Tag>;

struct UpperMaximum {
  template <class Tag, class Vector> static HWY_INLINE Vector of(Tag tag, Vector a, Vector b) {
    const Halves<Tag> halves;
    return hn::BitCast(tag, hn::Max(hn::BitCast(halves, a), hn::BitCast(halves, b)));
  }
  static HWY_INLINE WordVector ofLanes(WordVector words) { return hn::MaxOfLanes(Words(), words); }
};

HWY_INLINE WordVector signedUpperMinimum(WordVector a, WordVector b) {
  const hn::RebindToSigned<Halves<Words>> halves;
  return hn::BitCast(Words(), hn::Min(hn::BitCast(halves, a), hn::BitCast(halves, b)));
}

} // namespace mpilint::sum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
