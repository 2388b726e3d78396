// A fixed-point number wide enough for any sum of doubles and of their products.
#pragma once

#include "runtime/base/Layers.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>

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
  void addScaled(std::int64_t value, int exponent) { addScaled(std::array{value}, exponent, 0); }
  /// Adds each `values[i] * 2^(exponent + i * step)`.
  template <std::size_t Count>
  void addScaled(const std::array<std::int64_t, Count> &values, int exponent, unsigned step) {
    const auto lowest = static_cast<unsigned>(exponent - lowestExponent);
    unsigned position = lowest;
    for (const std::int64_t value : values) {
      std::int64_t *const digits = &digits_[position / digitBits];
      const auto [lower, upper] = split(value, position % digitBits);
      digits[0] += lower;
      digits[1] += static_cast<std::uint32_t>(upper);
      digits[2] += upper >> digitBits;
      position += step;
    }
    added(static_cast<int>(lowest / digitBits), static_cast<int>((position - step) / digitBits + 3),
          Count);
  }
  /// Adds each `values[i] * 2^(exponent + i * digitBits)`. None is larger than 2^53.
  void addRun(std::span<const std::int64_t> values, int exponent) {
    const auto position = static_cast<unsigned>(exponent - lowestExponent);
    const auto first = static_cast<int>(position / digitBits);
    std::int64_t *digit = &digits_[first];
    std::int64_t carried = 0;
    for (const std::int64_t value : values) {
      const auto [lower, upper] = split(value, position % digitBits);
      *digit++ += lower + std::exchange(carried, upper);
    }
    *digit += carried;
    added(first, first + static_cast<int>(values.size()) + 1, 1U << (53 - digitBits));
  }
  void add(double value);
  void addProduct(double x, double y);
  void add(const WideSum &other);

  /// The nearest `float` or `double`, with ties to even.
  template <class Real> Real round() const;
  /// Gives what every number within that error of this one rounds to, unless that is in doubt.
  /// Returning a `std::optional` would add a tenth to the time of a short sum.
  bool roundWithin(ErrorBound error, double &result) const;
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

  /// The last digit of `value * 2^shift`, and the rest.
  static std::pair<std::uint32_t, std::int64_t> split(std::int64_t value, unsigned shift) {
    return {static_cast<std::uint32_t>(value) << shift, value >> (digitBits - shift)};
  }
  /// As `roundWithin`, for a finite sum, from its first few digits. Those may leave it open.
  template <class Real> bool roundLeading(ErrorBound error, Real &result) const;
  bool isFinite() const { return !has(NotANumber) && !has(PlusInfinity) && !has(MinusInfinity); }
  void use(int begin, int end) {
    depth_ = std::max(depth_, digitCount - begin);
    end_ = std::max(end_, end);
  }
  /// Each of these digits has changed by at most `growth * 2^digitBits`.
  void added(int begin, int end, std::uint32_t growth) {
    use(begin, end);
    note(Other);
    uncarried_ += growth;
    if (uncarried_ >= carryInterval) [[unlikely]]
      carry();
  }

  std::array<std::int64_t, digitCount> digits_{};
  int depth_ = 0; ///< Of the first digit in use, counted from the top.
  int end_ = 0;
  std::uint32_t uncarried_ = 0;
  std::uint32_t seen_ = 0;
};

} // namespace mpilint::sum
