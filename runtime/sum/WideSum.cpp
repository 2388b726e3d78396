// Adds doubles to the wide sum, and rounds it.
#include "runtime/sum/WideSum.h"

#include <bit>
#include <cstdlib>
#include <type_traits>

namespace mpilint::sum {
namespace {

/// A double as `significand * 2^exponent`.
struct Parts {
  explicit Parts(double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    const auto field = static_cast<int>((bits >> 52) & 0x7ff);
    const std::uint64_t fraction = bits & ((1ULL << 52) - 1);
    negative = (bits >> 63) != 0;
    finite = field != 0x7ff;
    magnitude = static_cast<std::int64_t>(fraction | (field != 0 && finite ? 1ULL << 52 : 0));
    exponent = std::max(field, 1) - 1075;
  }
  bool isZero() const { return finite && magnitude == 0; }
  bool isNan() const { return !finite && magnitude != 0; }

  std::int64_t magnitude;
  int exponent;
  bool negative;
  bool finite;
};

std::int64_t withSign(std::int64_t magnitude, bool negative) {
  const std::int64_t mask = -static_cast<std::int64_t>(negative);
  return (magnitude ^ mask) - mask;
}

/// Writes digits [begin, end) of `from`, carried, to `to`; returns the new end.
int carryInto(const std::int64_t *from, std::int64_t *to, int begin, int end) {
  std::int64_t carried = 0;
  int index = begin;
  for (; index < end || (carried != 0 && index < WideSum::digitCount); ++index) {
    const std::int64_t total = from[index] + carried;
    to[index] = static_cast<std::int32_t>(total);
    carried = (total + (1LL << 31)) >> WideSum::digitBits;
  }
  while (index > begin && to[index - 1] == 0)
    --index;
  return index;
}

/// A carried copy of a sum's digits.
class Carried {
public:
  explicit Carried(const WideSum &sum)
      : first(sum.begin()),
        last(carryInto(sum.digits().data(), digits_.data(), first, sum.end()) - 1) {}

  bool isZero() const { return last < first; }
  std::int64_t operator[](int index) const { return index >= first ? digits_[index] : 0; }

  /// The first three digits, which hold at least 62 bits, in units of 2^leadingExponent.
  __int128 leading() const {
    __int128 value = 0;
    for (int index = last; index > last - 3; --index)
      value = (value << WideSum::digitBits) + (*this)[index];
    return value;
  }
  int leadingExponent() const { return WideSum::lowestExponent + (last - 2) * WideSum::digitBits; }

private:
  std::array<std::int64_t, WideSum::digitCount> digits_;

public:
  const int first;
  const int last;
};

/// Comparing these, unlike numbers, does not depend on whether the program flushes subnormals.
template <class Real>
using BitsOf = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;

template <class Real> Real withSign(BitsOf<Real> magnitude, bool negative) {
  return std::bit_cast<Real>(magnitude | BitsOf<Real>{negative} << (8 * sizeof(Real) - 1));
}

/// Rounds `magnitude * 2^exponent`, where the magnitude has 65 to 127 bits.
template <class Real>
[[gnu::always_inline]] inline BitsOf<Real> roundMagnitude(__int128 magnitude, int exponent) {
  using Limits = std::numeric_limits<Real>;
  constexpr int smallestUnit = Limits::min_exponent - Limits::digits;

  // The first 64 bits, of which the last stands for all that follow.
  const auto upper = static_cast<std::uint64_t>(magnitude >> 64);
  const auto lower = static_cast<std::uint64_t>(magnitude);
  const int zeros = std::countl_zero(upper);
  const std::uint64_t bits = upper << zeros | lower >> (64 - zeros) | (lower << zeros != 0 ? 1 : 0);
  const int top = exponent + 128 - zeros;
  if (top > Limits::max_exponent)
    return std::bit_cast<BitsOf<Real>>(Limits::infinity());
  if (top < smallestUnit)
    return 0;
  const int unit = std::max(top - Limits::digits, smallestUnit);
  const int keptCount = top - unit;
  const std::uint64_t kept = bits >> 1 >> (63 - keptCount);
  const bool up = bits << keptCount > (1ULL << 63) - (kept & 1);
  // The leading bit, and any carry out of it, add to the exponent field.
  return (static_cast<BitsOf<Real>>(unit - smallestUnit) << (Limits::digits - 1)) + kept + up;
}

} // namespace

void WideSum::add(double value) {
  const Parts parts(value);
  if (!parts.finite) [[unlikely]]
    note(parts.isNan() ? NotANumber : parts.negative ? MinusInfinity : PlusInfinity);
  else if (parts.isZero())
    note(parts.negative ? MinusZero : Other);
  else
    addScaled(withSign(parts.magnitude, parts.negative), parts.exponent);
}

void WideSum::addProduct(double x, double y) {
  const Parts a(x);
  const Parts b(y);
  const bool negative = a.negative != b.negative;
  const bool hasZero = a.isZero() || b.isZero();
  if (!a.finite || !b.finite) [[unlikely]] {
    note(a.isNan() || b.isNan() || hasZero ? NotANumber : negative ? MinusInfinity : PlusInfinity);
  } else if (hasZero) {
    note(negative ? MinusZero : Other);
  } else {
    const __int128 product = static_cast<__int128>(withSign(a.magnitude, negative)) * b.magnitude;
    addScaled(std::array{static_cast<std::int64_t>(product & ((1LL << 53) - 1)),
                         static_cast<std::int64_t>(product >> 53)},
              a.exponent + b.exponent, 53);
  }
}

void WideSum::add(const WideSum &other) {
  for (int index = other.begin(); index < other.end_; ++index)
    digits_[index] += other.digits_[index];
  use(other.begin(), other.end_);
  seen_ |= other.seen_;
  carry();
}

void WideSum::addDigits(int first, std::span<const std::int64_t> digits) {
  for (int index = first; const std::int64_t digit : digits) {
    digits_[index] += digit;
    ++index;
    if (digit != 0)
      use(index - 1, index);
  }
  carry();
}

void WideSum::carry() {
  int first = begin();
  end_ = carryInto(digits_.data(), digits_.data(), first, end_);
  while (first < end_ && digits_[first] == 0)
    ++first;
  depth_ = digitCount - first;
  if (first >= end_)
    depth_ = end_ = 0;
  uncarried_ = 0;
}

template <class Real>
[[gnu::always_inline]] inline bool WideSum::roundLeading(ErrorBound error, Real &result) const {
  constexpr int widestError = 92;
  const int first = begin();
  int index = end_;
  const auto nextDigit = [&] { return --index >= first ? digits_[index] : 0; };
  std::int64_t upper = 0;
  do {
    if (index <= first && upper == 0)
      return false;
    upper = (upper << digitBits) + nextDigit();
  } while (std::abs(upper) < 1 << 30);
  // No digit reaches 2^61, so this is between 2^93 and 2^127.
  __int128 leading = (__int128{upper} << 2 * digitBits) + (__int128{nextDigit()} << digitBits);
  leading += nextDigit();

  const int exponent = lowestExponent + index * digitBits;
  // Each addition since the last carry has put less than one unit into the digits that are left.
  __int128 slack = index > first ? uncarried_ + 2 : 0;
  if (error.exponent != ErrorBound::none) {
    if (error.exponent - exponent > widestError)
      return false;
    slack += __int128{1} << std::max(error.exponent - exponent, 0);
  }
  const __int128 magnitude = leading < 0 ? -leading : leading;
  const auto lower = roundMagnitude<Real>(magnitude - slack, exponent);
  if (slack != 0 && lower != roundMagnitude<Real>(magnitude + slack, exponent))
    return false;
  result = withSign<Real>(lower, leading < 0);
  return true;
}

template <class Real> Real WideSum::round() const {
  using Limits = std::numeric_limits<Real>;
  if (has(NotANumber) || (has(PlusInfinity) && has(MinusInfinity)))
    return Limits::quiet_NaN();
  if (has(PlusInfinity) || has(MinusInfinity))
    return has(PlusInfinity) ? Limits::infinity() : -Limits::infinity();
  if (Real result; roundLeading({}, result))
    return result;

  const Carried digits(*this);
  if (digits.isZero())
    return has(MinusZero) && !has(Other) ? -Real(0) : Real(0);

  // Of the rest only the sign counts, which is that of its leading digit: a part of a unit in that
  // direction rounds the same way.
  int index = digits.last - 3;
  while (index >= digits.first && digits[index] == 0)
    --index;
  constexpr int extraBits = 3;
  const __int128 leading =
      (digits.leading() << extraBits) + std::clamp<std::int64_t>(digits[index], -1, 1);
  const int exponent = digits.leadingExponent() - extraBits;
  return withSign<Real>(roundMagnitude<Real>(leading < 0 ? -leading : leading, exponent),
                        leading < 0);
}

bool WideSum::roundWithin(ErrorBound error, double &result) const {
  if (error.exponent != ErrorBound::none && isFinite())
    return roundLeading(error, result);
  result = round<double>();
  return true;
}

ErrorBound WideSum::asBound() const {
  if (end_ == 0)
    return {};
  // The digits below the first add less than one to it.
  const auto width = std::bit_width(static_cast<std::uint64_t>(digits_[end_ - 1]));
  return {lowestExponent + (end_ - 1) * digitBits + static_cast<int>(width)};
}

template float WideSum::round() const;
template double WideSum::round() const;

} // namespace mpilint::sum
