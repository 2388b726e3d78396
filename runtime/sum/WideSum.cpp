// Adds doubles to the wide sum, and rounds it.
#include "runtime/sum/WideSum.h"

#include <limits>
#include <type_traits>

namespace mpilint {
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

/// Rounds `magnitude * 2^exponent`, which has more bits than `Real` keeps.
template <class Real> Real roundMagnitude(unsigned __int128 magnitude, int exponent) {
  using Limits = std::numeric_limits<Real>;
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  constexpr int smallestUnit = Limits::min_exponent - Limits::digits;

  const auto upper = static_cast<std::uint64_t>(magnitude >> 64);
  const auto width =
      static_cast<int>(upper != 0 ? 64 + std::bit_width(upper)
                                  : std::bit_width(static_cast<std::uint64_t>(magnitude)));
  if (exponent + width > Limits::max_exponent)
    return Limits::infinity();
  const int unit = std::max(exponent + width - Limits::digits, smallestUnit);
  const int dropped = unit - exponent;
  if (dropped > width)
    return 0;
  const unsigned __int128 half = static_cast<unsigned __int128>(1) << (dropped - 1);
  const auto kept =
      static_cast<Bits>((magnitude + half - 1 + ((magnitude >> dropped) & 1)) >> dropped);
  // The leading bit, and any carry out of it, add to the exponent field.
  return std::bit_cast<Real>((static_cast<Bits>(unit - smallestUnit) << (Limits::digits - 1)) +
                             kept);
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
    addScaled(static_cast<std::int64_t>(product & ((1LL << 53) - 1)), a.exponent + b.exponent);
    addScaled(static_cast<std::int64_t>(product >> 53), a.exponent + b.exponent + 53);
  }
}

void WideSum::addTimes(const WideSum &other, int sign) {
  for (int index = other.begin(); index < other.end_; ++index)
    digits_[index] += sign * other.digits_[index];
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

template <class Real> Real WideSum::round() const {
  using Limits = std::numeric_limits<Real>;
  if (has(NotANumber) || (has(PlusInfinity) && has(MinusInfinity)))
    return Limits::quiet_NaN();
  if (has(PlusInfinity) || has(MinusInfinity))
    return has(PlusInfinity) ? Limits::infinity() : -Limits::infinity();

  std::array<std::int64_t, digitCount> digits;
  const int first = begin();
  const int last = carryInto(digits_.data(), digits.data(), first, end_) - 1;
  if (last < first)
    return has(MinusZero) && !has(Other) ? -Real(0) : Real(0);

  // Three digits hold at least 62 bits. Of the rest only the sign counts, which is that of its
  // leading digit: half a unit in that direction rounds the same way.
  __int128 leading = 0;
  int index = last;
  for (; index > last - 3; --index)
    leading = (leading << digitBits) + (index >= first ? digits[index] : 0);
  while (index >= first && digits[index] == 0)
    --index;
  leading = 2 * leading + (index < first ? 0 : digits[index] > 0 ? 1 : -1);

  const int exponent = lowestExponent + (last - 2) * digitBits - 1;
  return leading < 0 ? -roundMagnitude<Real>(-leading, exponent)
                     : roundMagnitude<Real>(leading, exponent);
}

template float WideSum::round() const;
template double WideSum::round() const;

} // namespace mpilint
