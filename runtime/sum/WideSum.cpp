// Adds doubles to the wide sum, and rounds it.
#include "runtime/sum/WideSum.h"

#include <bit>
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

template <class Real> Real WideSum::round() const {
  using Limits = std::numeric_limits<Real>;
  if (has(NotANumber) || (has(PlusInfinity) && has(MinusInfinity)))
    return Limits::quiet_NaN();
  if (has(PlusInfinity) || has(MinusInfinity))
    return has(PlusInfinity) ? Limits::infinity() : -Limits::infinity();

  const Carried digits(*this);
  if (digits.isZero())
    return has(MinusZero) && !has(Other) ? -Real(0) : Real(0);

  // Of the rest only the sign counts, which is that of its leading digit: half a unit in that
  // direction rounds the same way.
  int index = digits.last - 3;
  while (index >= digits.first && digits[index] == 0)
    --index;
  const __int128 leading = 2 * digits.leading() + std::clamp<std::int64_t>(digits[index], -1, 1);
  const int exponent = digits.leadingExponent() - 1;
  return leading < 0 ? -roundMagnitude<Real>(-leading, exponent)
                     : roundMagnitude<Real>(leading, exponent);
}

std::optional<double> WideSum::roundWithin(ErrorBound error) const {
  if (error.exponent == ErrorBound::none || !isFinite())
    return round<double>();
  const Carried digits(*this);
  if (digits.isZero())
    return std::nullopt;

  // Half a digit more makes 78 to 111 bits, and leaves out less than two units.
  constexpr int extraBits = digitBits / 2;
  constexpr int widestError = 64;
  const __int128 leading =
      (digits.leading() << extraBits) + (digits[digits.last - 3] >> (digitBits - extraBits));
  const int exponent = digits.leadingExponent() - extraBits;
  if (error.exponent - exponent > widestError)
    return std::nullopt;
  const __int128 slack = 2 + (__int128{1} << std::max(error.exponent - exponent, 0));
  const __int128 magnitude = leading < 0 ? -leading : leading;
  const auto lower = roundMagnitude<double>(magnitude - slack, exponent);
  if (std::bit_cast<std::uint64_t>(lower) !=
      std::bit_cast<std::uint64_t>(roundMagnitude<double>(magnitude + slack, exponent)))
    return std::nullopt;
  return leading < 0 ? -lower : lower;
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
