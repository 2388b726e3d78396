// Sums a block of any range exactly, in a table with a row for each 32 exponents.
// Highway includes this once for each instruction set.
#if defined(MPILINT_SUM_TABLE) == defined(HWY_TARGET_TOGGLE)
#ifdef MPILINT_SUM_TABLE
#undef MPILINT_SUM_TABLE
#else
#define MPILINT_SUM_TABLE
#endif

#include "runtime/sum/Block-inl.h"

#include <cstring>

HWY_BEFORE_NAMESPACE();
namespace mpilint::sum::HWY_NAMESPACE {

/// The leading bits of a term's exponent name its row. Scaled by these, the term is below 2^32 and
/// a multiple of 2^-52. It is cut into two pieces of 42 bits, and so is a product's error. A block
/// of such pieces adds up without rounding.
template <bool Products> class Table {
public:
  HWY_INLINE Table(WideSum &sum, Magnitudes range)
      : sum_(sum), firstRow_(rowOf(range.bottom + 52)), endRow_(rowOf(range.top) + 1),
        hasStrays_(range.top >= 1024 || range.bottom < lowestBottom<Products>) {
    // Zeros go to the first row.
    std::memset(rows_[0], 0, sizeof rows_[0]);
    std::memset(rows_[firstRow_], 0, (endRow_ - firstRow_) * sizeof rows_[0]);
  }

  HWY_INLINE void visit(DoubleVector x, DoubleVector y) {
    enqueue(x, y);
    if (queued_ == queueLength)
      addQueue();
  }

  HWY_INLINE void finish() {
    addQueue();
    std::int64_t totals[pieceCount][rowCount];
    for (int row = firstRow_; row < endRow_; ++row) {
      Entry total = rows_[row][0];
      for (std::size_t copy = 1; copy < copyCount; ++copy)
        total += rows_[row][copy];
      for (int piece = 0; piece < pieceCount; ++piece)
        totals[piece][row] = static_cast<std::int64_t>(total[piece] * powerOfTwo(-units[piece]));
    }
    for (int piece = 0; piece < pieceCount; ++piece)
      sum_.addRun({totals[piece] + firstRow_, totals[piece] + endRow_},
                  firstRow_ * WideSum::digitBits - 1023 + units[piece]);
  }

private:
  static constexpr int rowCount = 2048 / WideSum::digitBits;
  static constexpr int pieceCount = Products ? 4 : 2;
  static constexpr int units[] = {-10, -52, -10 - errorShift, -52 - errorShift};
  static_assert(blockLength <= 1 << (53 - 42));
  /// Neighbours often share a row, and with one entry for both the second would have to wait.
  static constexpr std::size_t copyCount = 4;
  static constexpr std::size_t queueLength = 64;

  using Pair [[gnu::vector_size(2 * sizeof(double))]] = double;
  using TwoPairs [[gnu::vector_size(4 * sizeof(double))]] = double;
  using Entry = std::conditional_t<Products, TwoPairs, Pair>;

  static constexpr double powerOfTwo(int exponent) {
    return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
  }
  static int rowOf(int exponent) {
    return std::min((exponent + 1023) / WideSum::digitBits, rowCount - 1);
  }

  static HWY_INLINE DoubleVector roundTo(int unit, DoubleVector value) {
    const DoubleVector cutter = hn::Set(Doubles(), cutterFor(unit));
    return hn::Sub(hn::Add(value, cutter), cutter);
  }

  /// Adds the terms that are not finite, and the products whose errors would underflow.
  HWY_INLINE void takeStrays(DoubleVector &x, DoubleVector &y) {
    const Doubles tag;
    const DoubleVector size = hn::Abs(Products ? hn::Mul(x, y) : x);
    auto fits = hn::Le(size, hn::Set(tag, std::numeric_limits<double>::max()));
    if constexpr (Products) {
      const auto isZero = hn::Or(hn::Eq(x, hn::Zero(tag)), hn::Eq(y, hn::Zero(tag)));
      const DoubleVector least = hn::Set(tag, powerOfTwo(lowestBottom<true> + 52));
      fits = hn::And(fits, hn::Or(isZero, hn::Ge(size, least)));
    }
    if (hn::AllTrue(tag, fits))
      return;
    double strayX[maxLanes], strayY[maxLanes];
    hn::CompressStore(y, hn::Not(fits), tag, strayY);
    addOneByOne<Products>(sum_, {strayX, strayY, hn::CompressStore(x, hn::Not(fits), tag, strayX)});
    x = hn::IfThenElseZero(fits, x);
    y = hn::IfThenElseZero(fits, y);
  }

  HWY_INLINE void enqueue(DoubleVector x, DoubleVector y) {
    if (hasStrays_) [[unlikely]]
      takeStrays(x, y);
    const DoubleVector term = Products ? hn::Mul(x, y) : x;
    const WordVector row = hn::And(hn::BitCast(Words(), term), hn::Set(Words(), 63ULL << 57));
    const DoubleVector scale =
        hn::BitCast(Doubles(), hn::Sub(hn::Set(Words(), 2046ULL << 52), row));
    hn::Store(hn::ShiftRight<57 - std::countr_zero(sizeof rows_[0])>(row), Words(),
              offsets_ + queued_);
    const DoubleVector value = hn::Mul(term, scale);
    const DoubleVector upper = roundTo(units[0], value);
    auto *const pieces = reinterpret_cast<double *>(queue_ + queued_);
    if constexpr (Products) {
      const DoubleVector error = hn::Mul(hn::MulSub(x, y, term), scale);
      const DoubleVector upperError = roundTo(units[2], error);
      hn::StoreInterleaved4(upper, hn::Sub(value, upper), upperError, hn::Sub(error, upperError),
                            Doubles(), pieces);
    } else {
      hn::StoreInterleaved2(upper, hn::Sub(value, upper), Doubles(), pieces);
    }
    queued_ += hn::Lanes(Doubles());
  }

  HWY_INLINE void addQueue() {
    const std::size_t lanes = hn::Lanes(Doubles());
    for (std::size_t first = 0; first < queued_; first += lanes)
#pragma GCC unroll 8
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        auto *const row = reinterpret_cast<Entry *>(reinterpret_cast<std::byte *>(rows_) +
                                                    offsets_[first + lane]);
        row[lane % copyCount] += queue_[first + lane];
      }
    queued_ = 0;
  }

  alignas(64) Entry rows_[rowCount][copyCount];
  alignas(64) Entry queue_[queueLength];
  alignas(64) std::uint64_t offsets_[queueLength];
  std::size_t queued_ = 0;
  WideSum &sum_;
  const int firstRow_;
  const int endRow_;
  const bool hasStrays_;
};

template <bool Products>
HWY_NOINLINE void addInTable(WideSum &sum, const Terms &block, Magnitudes range) {
  Table<Products> table(sum, range);
  visitBlock<Products, false>(block, table);
  table.finish();
}

} // namespace mpilint::sum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
