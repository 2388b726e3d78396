// A fingerprint of the collectives that some code makes, in order.
//
// Each collective is a map x -> ax + b modulo a prime. "Then" composes maps, which keeps the order.
// "Either" is their mean, which distributes over "then" and leaves equal choices as they are. So
// two arms get one fingerprint however their calls are spread over branches and functions.
#pragma once

#include "clang-plugin/analysis/facts/Paths.h"

namespace mpilint {

class Sequence {
public:
  /// No collective.
  Sequence() = default;

  static Sequence of(std::uint64_t collective) {
    return {mixHash(collective, 1) % prime, mixHash(collective, 2) % prime};
  }
  /// One after which nothing matters.
  static Sequence last(std::uint64_t collective) { return {0, mixHash(collective, 2) % prime}; }

  Sequence then(Sequence next) const {
    return {times(a_, next.a_), (times(a_, next.b_) + b_) % prime};
  }
  Sequence either(Sequence other) const {
    constexpr std::uint64_t half = (prime + 1) / 2;
    return {times(a_ + other.a_, half), times(b_ + other.b_, half)};
  }

  bool empty() const { return *this == Sequence(); }
  bool operator==(const Sequence &) const = default;

private:
  static constexpr std::uint64_t prime = (std::uint64_t{1} << 61) - 1;

  Sequence(std::uint64_t a, std::uint64_t b) : a_(a), b_(b) {}
  static std::uint64_t times(std::uint64_t x, std::uint64_t y) {
    // 2^61 is 1 modulo the prime.
    const __uint128_t product = static_cast<__uint128_t>(x) * y;
    return (static_cast<std::uint64_t>(product & prime) +
            static_cast<std::uint64_t>(product >> 61)) %
           prime;
  }

  std::uint64_t a_ = 1;
  std::uint64_t b_ = 0;
};

} // namespace mpilint
