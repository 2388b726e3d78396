// A fixed-point number wide enough for any sum of doubles and of their products.
#pragma once

#include "runtime/base/Layers.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>

namespace mpilint::sum {

/// An error is at most 2^exponent.
struct ErrorBound {
  static constexpr int none = std::numeric_limits<int>::min();
  int exponent = none;
};

/// Uses integer arithmetic only. All bytes zero is the empty sum.
class WideSum {
public:
  static constexpr int digitBits = 32;
  /// The weight of the first digit: below the square of the smallest subnormal, 2^-2148.
  static constexpr int lowestExponent = -2176;
  /// Reaches past 2^64 times the square of the largest double.
  static constexpr int digitCount = 138;

  /// What has been added, for the results that digits cannot hold.
  enum Seen : std::uint8_t { NotANumber, PlusInfinity, MinusInfinity, MinusZero, Other, SeenCount };

  /// Adds `value * 2^exponent`.
  void addScaled(std::int64_t value, int exponent) {
    const auto position = static_cast<unsigned>(exponent - lowestExponent);
    const auto index = static_cast<int>(position / digitBits);
    const __int128 shifted = static_cast<__int128>(value) << (position % digitBits);
    digits_[index] += static_cast<std::uint32_t>(shifted);
    digits_[index + 1] += static_cast<std::uint32_t>(shifted >> digitBits);
    digits_[index + 2] += static_cast<std::int64_t>(shifted >> (2 * digitBits));
    use(index, index + 3);
    note(Other);
    if (++uncarried_ == carryInterval) [[unlikely]]
      carry();
  }
  void add(double value);
  void addProduct(double x, double y);
  void add(const WideSum &other);

  /// The nearest `float` or `double`, with ties to even.
  template <class Real> Real round() const;
  /// What every number within that error of this one rounds to, unless that is in doubt.
  std::optional<double> roundWithin(ErrorBound error) const;
  /// For a sum of errors, which must have been carried.
  ErrorBound asBound() const;

  void note(Seen what) { seen_ |= 1U << what; }
  bool has(Seen what) const { return (seen_ & (1U << what)) != 0; }

  /// Brings each digit into [-2^31, 2^31), so that the digits of 2^31 sums can be added as they
  /// are.
  void carry();
  /// The digits outside [begin, end) are zero.
  int begin() const { return digitCount - depth_; }
  int end() const { return end_; }
  std::span<const std::int64_t> digits() const { return digits_; }
  /// Adds digits that may be as large as 2^62, from the one at `first` up.
  void addDigits(int first, std::span<const std::int64_t> digits);

private:
  static constexpr std::uint32_t carryInterval = 1U << 28;

  bool isFinite() const { return !has(NotANumber) && !has(PlusInfinity) && !has(MinusInfinity); }
  void use(int begin, int end) {
    depth_ = std::max(depth_, digitCount - begin);
    end_ = std::max(end_, end);
  }

  std::array<std::int64_t, digitCount> digits_{};
  int depth_ = 0; ///< Of the first digit in use, counted from the top.
  int end_ = 0;
  std::uint32_t uncarried_ = 0;
  std::uint32_t seen_ = 0;
};

} // namespace mpilint::sum
