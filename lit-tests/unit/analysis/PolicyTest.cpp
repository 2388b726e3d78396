// The algebra of assumptions, on which the solver's answer not depending on its order rests.
#include "clang-plugin/analysis/facts/Policy.h"

#include <gtest/gtest.h>

#include <random>

namespace mpilint {
namespace {

Assumptions someOf(std::mt19937 &random) {
  Assumptions set;
  for (unsigned left = random() % 4; left > 0; --left)
    set |= allAssumptions[random() % std::size(allAssumptions)].id;
  return set;
}

TEST(Policy, ToAssumeMoreNeverRemovesDoubt) {
  std::mt19937 random(1);
  for (int round = 0; round < 100000; ++round) {
    const Assumptions less = someOf(random);
    const Assumptions more = less | someOf(random);
    const Assumptions next = someOf(random);
    ASSERT_LE(less, more);
    ASSERT_TRUE(more.then(next).includes(less.then(next)));
    ASSERT_TRUE(isDoubtful(more) || !isDoubtful(less));
  }
}

TEST(Policy, OneFieldIsOnByDefaultAndTwoAreNot) {
  const Assumptions field = Assumption::MergedField;
  EXPECT_FALSE(isDoubtful({}));
  EXPECT_FALSE(isDoubtful(field.then(Assumption::LocalValue)));
  EXPECT_TRUE(isDoubtful(field.then(field)));
}

TEST(Policy, NamesAndLimitsAreAlwaysInDoubt) {
  EXPECT_TRUE(isDoubtful(Assumption::Name));
  EXPECT_TRUE(isDoubtful(Assumption::Truncated));
}

} // namespace
} // namespace mpilint
