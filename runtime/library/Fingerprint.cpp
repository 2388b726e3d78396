#include "runtime/library/Fingerprint.h"

#include "runtime/base/Hash.h"

namespace mpilint::library {
namespace {

constexpr std::uint64_t prime = (std::uint64_t{1} << 61) - 1;
constexpr std::uint64_t point = 0x1b873593cc9e2d51;

std::uint64_t times(std::uint64_t a, std::uint64_t b) {
  // 2^61 is 1 modulo the prime, so no wide division is needed.
  const auto product = static_cast<unsigned __int128>(a) * b;
  const auto sum = static_cast<std::uint64_t>((product & prime) + (product >> 61));
  return sum >= prime ? sum - prime : sum;
}

std::uint64_t oneMinus(std::uint64_t a) { return (1 + prime - a) % prime; }

std::uint64_t power(std::uint64_t base, std::uint64_t exponent) {
  std::uint64_t result = 1;
  for (; exponent != 0; exponent >>= 1, base = times(base, base))
    if (exponent & 1)
      result = times(result, base);
  return result;
}

} // namespace

Fingerprint basicFingerprint(unsigned typeCode) { return 1 + mix(typeCode, point) % (prime - 1); }

void FingerprintJoiner::append(Fingerprint part, std::uint64_t bytes) {
  if (bytes == 0)
    return;
  matchesAny_ |= part == anyFingerprint;
  sole_ = !sole_ || *sole_ == part ? part : anyFingerprint;
  const std::uint64_t length = power(point, bytes);
  sum_ = (sum_ + times(offsetPower_, times(part, oneMinus(length)))) % prime;
  offsetPower_ = times(offsetPower_, length);
}

Fingerprint FingerprintJoiner::result() const {
  if (sole_ != anyFingerprint)
    return sole_.value_or(anyFingerprint);
  // By Fermat's little theorem, this power divides.
  return matchesAny_ ? anyFingerprint : times(sum_, power(oneMinus(offsetPower_), prime - 2));
}

} // namespace mpilint::library
