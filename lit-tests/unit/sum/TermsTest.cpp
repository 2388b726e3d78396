// Local sums and dot products against MPFR, on every instruction set of this machine.
#include "runtime/sum/Terms.h"
#include "lit-tests/unit/sum/Oracle.h"
#include "runtime/sum/Magnitudes.h"

#include <cfenv>
#include <gtest/gtest.h>
#include <optional>

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

namespace mpilint::test {
namespace {

std::uint64_t bits(double value) { return std::bit_cast<std::uint64_t>(value); }

double exactSum(const Terms &terms) {
  WideSum sum;
  addExactly(sum, terms);
  return sum.round<double>();
}

std::optional<double> roundWithin(const WideSum &sum, ErrorBound error) {
  double result = 0;
  return sum.roundWithin(error, result) ? std::optional(result) : std::nullopt;
}

std::optional<double> boundedSum(const Terms &terms) {
  WideSum sum;
  return roundWithin(sum, addLeadingBits(sum, terms));
}

/// Whether the sum's magnitude is at most the bound.
bool isWithin(const WideSum &sum, ErrorBound bound) {
  return std::ranges::all_of(std::array{1, -1}, [&](int side) {
    WideSum rest = sum;
    if (bound.exponent != ErrorBound::none)
      rest.addScaled(side, bound.exponent);
    rest.carry();
    return rest.end() == 0 || (rest.digits()[rest.end() - 1] > 0) == (side > 0);
  });
}

void expectOnAllTargets(const Terms &terms) {
  MpfrSum oracle;
  WideSum opposite;
  for (std::size_t i = 0; i < terms.count; ++i) {
    oracle.add(terms.x[i], terms.y != nullptr ? terms.y[i] : 1);
    opposite.addProduct(-terms.x[i], terms.y != nullptr ? terms.y[i] : 1);
  }
  const std::uint64_t expected = bits(canonical(oracle.round<double>()));

  onEachInstructionSet([&](int set) {
    SCOPED_TRACE(testing::Message() << "instruction set " << set);
    WideSum sum;
    addExactly(sum, terms);
    EXPECT_EQ(bits(sum.round<double>()), expected);
    EXPECT_EQ(bits(sum.round<float>()), bits(canonical(oracle.round<float>())));
    WideSum leading;
    const ErrorBound error = addLeadingBits(leading, terms);
    if (const std::optional<double> bounded = roundWithin(leading, error)) {
      EXPECT_EQ(bits(*bounded), expected);
    }
    // Rounding hides the low bits, but taking each term out again must leave nothing at all.
    sum.add(opposite);
    EXPECT_EQ(sum.end(), 0);
    leading.add(opposite);
    EXPECT_TRUE(isWithin(leading, error));
  });
}

std::size_t anyLength(std::mt19937_64 &random) {
  constexpr std::size_t limits[] = {5, 100, 100, 2100, 7000};
  return random() % limits[random() % std::size(limits)];
}

TEST(Terms, SumsMatchMpfr) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 100 * kindCount && !HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    const auto x = hardValues<double>(random, trial % kindCount, anyLength(random));
    expectOnAllTargets({x.data(), nullptr, x.size()});
  }
}

TEST(Terms, DotProductsMatchMpfr) {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 10 * kindCount * kindCount && !HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    const auto x = hardValues<double>(random, trial % kindCount, anyLength(random));
    const auto y = hardValues<double>(random, trial / kindCount % kindCount, x.size());
    expectOnAllTargets({x.data(), y.data(), x.size()});
  }
}

/// Full significands, with exponents from `top - span` to `top`, of which both occur.
std::vector<double> spanning(std::mt19937_64 &random, int top, int span, std::size_t count) {
  std::vector<double> values(count);
  const auto scaled = [&](int exponent) {
    return std::ldexp(static_cast<double>(random() >> 11 | 1ULL << 52 | 1), exponent - 52);
  };
  for (double &value : values)
    value = (random() % 2 == 0 ? 1 : -1) * scaled(top - static_cast<int>(random() % (span + 1)));
  values[random() % count] = scaled(top);
  values[random() % count] = scaled(top - span);
  return values;
}

void expectSumAndDot(std::mt19937_64 &random, const std::vector<double> &x) {
  expectOnAllTargets({x.data(), nullptr, x.size()});
  expectOnAllTargets({x.data(), spanning(random, 0, 0, x.size()).data(), x.size()});
}

TEST(Terms, RangesThatJustFitTheirWindowsOrJustDoNot) {
  std::mt19937_64 random(6);
  for (int windows = 1; windows <= 5; ++windows)
    for (int span = windows * Windows::width - 60; span < windows * Windows::width - 50; ++span)
      for (const std::size_t count : {40, 600}) {
        SCOPED_TRACE(testing::Message() << span << " exponents, " << count << " terms");
        expectSumAndDot(random, spanning(random, static_cast<int>(random() % 64), span, count));
      }
}

TEST(Terms, EachEndOfTheExponents) {
  std::mt19937_64 random(7);
  for (const int span : {0, 40, 140, 600})
    for (int step = 0; step < 130 && !HasFailure(); ++step) {
      SCOPED_TRACE(testing::Message() << span << " exponents, step " << step);
      const std::size_t count = step % 8 == 0 ? 600 : 20;
      expectSumAndDot(random, spanning(random, -1074 + span + step, span, count));
      expectSumAndDot(random, spanning(random, 1023 - step / 4, span, count));
    }
}

TEST(Terms, AWholeBlockOfTheLargestSlices) {
  const double largest = std::nextafter(2.0, 0.0);
  const std::vector<double> ones(4096, 1), factors(4096, 1 + 0x1p-26 - 0x1p-52);
  for (const int exponent : {0, 1, 31, 32})
    for (const double value : {largest, -largest, 2.0, 1 + 0x1p-43, 1 + 0x1p-51})
      // The last of these sends the block to the table.
      for (const double other : {1.0, 0x1p-100, 0x1p-600}) {
        std::vector<double> x(ones.size(), std::ldexp(value, exponent));
        x[1000] *= other;
        for (const double *y : {static_cast<const double *>(nullptr), ones.data(), factors.data()})
          expectOnAllTargets({x.data(), y, x.size()});
      }
}

TEST(Terms, OneTermThatTheGuessMisses) {
  std::mt19937_64 random(8);
  const double infinity = std::numeric_limits<double>::infinity();
  for (const int span : {10, 120, 700})
    for (const double outlier : {0x1.1p12, 0x1.1p40, -0x1.1p200, 0x1.1p1023, 0x1.1p-60, 0x1.1p-300,
                                 0x1p-1074, infinity, std::nan("")})
      for (const std::size_t start : {0, 2048}) {
        SCOPED_TRACE(testing::Message() << outlier << " among " << span << " exponents");
        std::vector<double> x = spanning(random, 0, span, 4700);
        x[start + 20 + random() % 100] = outlier;
        expectSumAndDot(random, x);
      }
}

TEST(Terms, ProductsThatUnderflowAreNotTakenForZeros) {
  for (const std::size_t count : {20, 600})
    for (const double sign : {1, -1})
      for (const double other : {0.0, -0.0, 1.5}) {
        std::vector<double> x(count, other), y(count, 3);
        x[11] = sign * 0x1p-600;
        y[11] = 0x1p-600;
        expectOnAllTargets({x.data(), y.data(), count});
      }
}

TEST(Terms, ReadsNothingOutsideTheArrayAtAnyAlignment) {
  std::mt19937_64 random(9);
  for (const std::size_t shortest : {8, 505, 2045})
    for (std::size_t count = shortest; count < shortest + 17; ++count)
      for (std::size_t offset = 1; offset <= 8 && !HasFailure(); offset += count < 100 ? 1 : 3) {
        SCOPED_TRACE(testing::Message() << count << " terms from " << offset);
        std::vector<double> x(count + 24, std::nan("")), y = x;
        const std::size_t yOffset = 1 + random() % 8;
        std::ranges::copy(spanning(random, 0, count % 2 == 0 ? 20 : 600, count), &x[offset]);
        std::ranges::copy(spanning(random, 0, 3, count), &y[yOffset]);
        expectOnAllTargets({&x[offset], nullptr, count});
        expectOnAllTargets({&x[offset], &y[yOffset], count});
      }
}

TEST(Terms, FloatsMatchMpfr) {
  std::mt19937_64 random(10);
  for (int trial = 0; trial < 10 * kindCount; ++trial) {
    const auto x = hardValues<float>(random, trial % kindCount, anyLength(random));
    MpfrSum oracle;
    for (const float value : x)
      oracle.add(value);
    onEachInstructionSet([&](int set) {
      WideSum sum;
      addExactly(sum, std::span(x));
      EXPECT_EQ(bits(sum.round<double>()), bits(canonical(oracle.round<double>())))
          << "trial " << trial << ", instruction set " << set;
    });
  }
}

TEST(Terms, OnePassSettlesNarrowTermsThatCancel) {
  std::mt19937_64 random(11);
  for (const std::size_t half : {50, 5000}) {
    std::vector<double> x = spanning(random, 0, 20, 2 * half),
                        y = spanning(random, 0, 20, 2 * half);
    for (std::size_t i = 0; i < half; ++i) {
      x[half + i] = -(x[i] *= i % 7 == 0 ? 0 : 1);
      y[half + i] = y[i];
    }
    EXPECT_EQ(boundedSum({x.data(), nullptr, x.size()}), 0.0);
    EXPECT_EQ(boundedSum({x.data(), y.data(), x.size()}), 0.0);
  }
}

TEST(Terms, OnePassSettlesWideTermsThatCancelToRoundingErrors) {
  std::mt19937_64 random(12);
  for (const std::size_t count : {100, 10000}) {
    std::vector<double> x = spanning(random, 0, 500, count), y = spanning(random, 0, 3, count);
    y.back() = 1;
    x.back() = -exactSum({x.data(), y.data(), count - 1});
    EXPECT_TRUE(boundedSum({x.data(), y.data(), count}));
    x.back() = -exactSum({x.data(), nullptr, count - 1});
    EXPECT_TRUE(boundedSum({x.data(), nullptr, count}));
  }
}

TEST(Terms, LeadingBitsSettleWellConditionedSums) {
  std::mt19937_64 random(3);
  for (const int kind : {0, 2}) {
    const auto x = hardValues<double>(random, kind, 10000);
    const auto y = hardValues<double>(random, 0, x.size());
    EXPECT_TRUE(boundedSum({x.data(), nullptr, x.size()}));
    EXPECT_TRUE(boundedSum({x.data(), y.data(), x.size()}));
  }
}

TEST(Terms, NoFalseOverflowOrUnderflow) {
  const double x[] = {1e308, 1e308, -1e308, 1e300, -1e300, 0x1p-538, 0x1p-538};
  const double y[] = {1, 1, 1, 1e300, 1e300, 0x1p-537, 0x1p-537};
  EXPECT_EQ(exactSum({x, nullptr, 3}), 1e308);
  EXPECT_EQ(exactSum({x + 3, y + 3, 4}), 0x1p-1074);
}

TEST(Terms, IgnoresAndKeepsTheCallersEnvironment) {
  std::mt19937_64 random(4);
  for (int trial = 0; trial < 6 * kindCount; ++trial) {
    SCOPED_TRACE(trial);
    const auto x = hardValues<double>(random, trial % kindCount, anyLength(random));
    const auto y = hardValues<double>(random, 0, x.size());
    const Terms terms{x.data(), trial / kindCount % 2 == 0 ? nullptr : y.data(), x.size()};
    const double expected = exactSum(terms);
    const int mode = std::array{FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}[trial / kindCount % 3];
    std::fesetround(mode);
    std::feclearexcept(FE_ALL_EXCEPT);
#ifdef __x86_64__
    const unsigned flushing = _mm_getcsr() | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON;
    _mm_setcsr(flushing);
#endif
    const double exact = exactSum(terms);
    const std::optional<double> bounded = boundedSum(terms);
#ifdef __x86_64__
    EXPECT_EQ(_mm_getcsr(), flushing);
#endif
    EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
    EXPECT_EQ(std::fegetround(), mode);
    std::fesetenv(FE_DFL_ENV);
    EXPECT_EQ(bits(exact), bits(expected));
    EXPECT_EQ(bits(bounded.value_or(expected)), bits(expected));
  }
}

TEST(Terms, EveryShortLengthAndEveryTailOfABlock) {
  std::mt19937_64 random(5);
  for (const std::size_t start : {0, 2048})
    for (std::size_t count = start; count <= start + 70 && !HasFailure(); ++count) {
      SCOPED_TRACE(count);
      const auto x = hardValues<double>(random, static_cast<int>(count % kindCount), count);
      const auto y = hardValues<double>(random, 0, count);
      const std::vector<double> minusZeros(count, -0.0);
      expectOnAllTargets({x.data(), nullptr, count});
      expectOnAllTargets({x.data(), y.data(), count});
      expectOnAllTargets({minusZeros.data(), nullptr, count});
    }
}

TEST(WideSum, RoundsWithinAnErrorOnlyIfNoTieIsInReach) {
  for (int scale = 0; scale < WideSum::digitBits; ++scale)
    for (const int sign : {1, -1})
      for (const int side : {1, -1}) {
        // 2^-70 to one side of the midpoint between 1 and the next double.
        WideSum sum;
        sum.addScaled(sign, scale);
        sum.addScaled(sign, scale - 53);
        sum.addScaled(sign * side, scale - 70);
        EXPECT_EQ(roundWithin(sum, {scale - 71}),
                  std::ldexp(sign * (side > 0 ? 1 + 0x1p-52 : 1), scale));
        // That reaches the tie itself, which rounds down.
        EXPECT_EQ(roundWithin(sum, {scale - 70}).value_or(sign * std::ldexp(1, scale)),
                  sign * std::ldexp(1, scale));
        EXPECT_FALSE(roundWithin(sum, {scale - 69}));
        EXPECT_FALSE(roundWithin(sum, {scale + 200}));
      }
}

TEST(WideSum, RoundsNearATieBeforeItHasCarried) {
  for (int scale = 0; scale < WideSum::digitBits; ++scale)
    for (int depth = 60; depth < 130; ++depth) {
      // Just above a tie, but only with what has piled up in digits far below it.
      WideSum sum;
      sum.addScaled(1, scale);
      sum.addScaled(1, scale - 53);
      sum.addScaled(-63, scale - depth - 6);
      for (int i = 0; i < 64; ++i)
        sum.addScaled(0xffffffff, scale - depth - 38);
      EXPECT_EQ(sum.round<double>(), std::ldexp(1 + 0x1p-52, scale)) << depth;
    }
}

TEST(WideSum, CarriesBeforeRunsOverflowADigit) {
  const std::array<std::int64_t, 2> run = {1LL << 53, -(1LL << 53)};
  WideSum sum;
  for (int i = 0; i < 1 << 13; ++i)
    sum.addRun(run, 31);
  EXPECT_EQ(sum.round<double>(), 0x1p97 - 0x1p129);
}

TEST(WideSum, BoundsASumOfErrors) {
  for (int exponent = -70; exponent < 0; ++exponent) {
    WideSum errors;
    errors.addScaled(5, exponent);
    errors.carry();
    EXPECT_GE(errors.asBound().exponent, exponent + 3);
    EXPECT_LE(errors.asBound().exponent, exponent + 4);
  }
}

TEST(WideSum, CarriesThroughRepeatedDoubling) {
  WideSum sum;
  sum.add(-0.1);
  for (int i = 0; i < 200; ++i)
    sum.add(sum);
  EXPECT_EQ(sum.round<double>(), std::ldexp(-0.1, 200));
}

} // namespace
} // namespace mpilint::test
