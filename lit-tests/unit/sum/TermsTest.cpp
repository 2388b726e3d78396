// Local sums and dot products against MPFR, on every instruction set of this machine.
#include "runtime/sum/Terms.h"
#include "lit-tests/unit/sum/Oracle.h"

#include <cfenv>
#include <gtest/gtest.h>

namespace mpilint::test {
namespace {

std::uint64_t bits(double value) { return std::bit_cast<std::uint64_t>(value); }

double exactSum(const Terms &terms) {
  WideSum sum;
  addExactly(sum, terms);
  return sum.round<double>();
}

std::optional<double> boundedSum(const Terms &terms) {
  WideSum sum;
  return sum.roundWithin(addLeadingBits(sum, terms));
}

void expectOnAllTargets(const Terms &terms) {
  MpfrSum oracle;
  for (std::size_t i = 0; i < terms.count; ++i)
    oracle.add(terms.x[i], terms.y != nullptr ? terms.y[i] : 1);
  const std::uint64_t expected = bits(canonical(oracle.round<double>()));

  onEachInstructionSet([&](int set) {
    SCOPED_TRACE(testing::Message() << "instruction set " << set);
    WideSum sum;
    addExactly(sum, terms);
    EXPECT_EQ(bits(sum.round<double>()), expected);
    EXPECT_EQ(bits(sum.round<float>()), bits(canonical(oracle.round<float>())));
    if (const std::optional<double> bounded = boundedSum(terms)) {
      EXPECT_EQ(bits(*bounded), expected);
    }
    // Rounding hides the low bits, but taking each term out again must leave nothing at all.
    for (std::size_t i = 0; i < terms.count; ++i)
      sum.addProduct(-terms.x[i], terms.y != nullptr ? terms.y[i] : 1);
    sum.carry();
    EXPECT_EQ(sum.end(), 0);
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

TEST(Terms, IgnoresAndKeepsTheCallersRoundingMode) {
  std::mt19937_64 random(4);
  const auto x = hardValues<double>(random, 3, 3000);
  const double expected = exactSum({x.data(), nullptr, x.size()});
  std::fesetround(FE_UPWARD);
  std::feclearexcept(FE_ALL_EXCEPT);
  const double upward = exactSum({x.data(), nullptr, x.size()});
  const int raised = std::fetestexcept(FE_ALL_EXCEPT);
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(bits(upward), bits(expected));
  EXPECT_EQ(raised, 0);
  EXPECT_EQ(mode, FE_UPWARD);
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
        EXPECT_EQ(sum.roundWithin({scale - 71}),
                  std::ldexp(sign * (side > 0 ? 1 + 0x1p-52 : 1), scale));
        EXPECT_FALSE(sum.roundWithin({scale - 70}));
        EXPECT_FALSE(sum.roundWithin({scale + 200}));
      }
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
