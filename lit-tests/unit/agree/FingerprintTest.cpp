#include "runtime/library/Fingerprint.h"

#include <gtest/gtest.h>
#include <random>

using namespace mpilint;
using namespace mpilint::library;

namespace {

/// A datatype beside its signature spelled out, with a letter for each basic type.
struct Type {
  std::string letters;
  Fingerprint fingerprint;
};

constexpr std::uint64_t letterBytes = 4;

Type randomType(std::mt19937 &random, int depth) {
  if (depth == 0 || random() % 3 == 0) {
    const unsigned code = random() % 2;
    return {std::string(1, static_cast<char>('a' + code)), basicFingerprint(code)};
  }
  std::string letters;
  FingerprintJoiner joiner;
  while (letters.empty() || random() % 2 == 0) {
    const Type part = randomType(random, depth - 1);
    const unsigned count = random() % 3;
    for (unsigned i = 0; i < count; ++i)
      letters += part.letters;
    joiner.append(part.fingerprint, count * part.letters.size() * letterBytes);
  }
  return {letters, joiner.result()};
}

TEST(Fingerprint, IsEqualExactlyIfRepetitionsCanMatch) {
  std::mt19937 random(1);
  int mixedMatches = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    const Type first = randomType(random, 2);
    const Type second = randomType(random, 2);
    // Two words have a common power exactly if they commute.
    const bool match = first.letters + second.letters == second.letters + first.letters;
    ASSERT_EQ(first.fingerprint == second.fingerprint, match)
        << first.letters << " against " << second.letters;
    mixedMatches += match && first.letters.find("ab") != std::string::npos;
  }
  EXPECT_GT(mixedMatches, 0);
}

TEST(Fingerprint, APackedPartMatchesAnything) {
  FingerprintJoiner joiner;
  joiner.append(basicFingerprint(1), 4);
  joiner.append(anyFingerprint, 0);
  EXPECT_EQ(joiner.result(), basicFingerprint(1));
  joiner.append(anyFingerprint, 1);
  EXPECT_EQ(joiner.result(), anyFingerprint);
}

} // namespace
