// Hard inputs for sums, and their correctly rounded results from MPFR.
#pragma once

#include "runtime/sum/InstructionSets.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <mpfr.h>
#include <random>
#include <type_traits>
#include <vector>

namespace mpilint::test {

using namespace sum;

/// Calls `check` with each instruction set of this machine in force, and ends with the widest.
template <class Check> void onEachInstructionSet(Check check) {
  for (int set = 0; set <= static_cast<int>(widestInstructionSet()); ++set) {
    instructionSet = static_cast<InstructionSet>(set);
    check(set);
  }
}

/// A sum with so many bits that nothing rounds before the end.
class MpfrSum {
public:
  MpfrSum() {
    mpfr_init2(total_, 4400);
    mpfr_init2(term_, 106);
    mpfr_set_zero(total_, -1);
  }
  MpfrSum(const MpfrSum &) = delete;
  MpfrSum &operator=(const MpfrSum &) = delete;
  ~MpfrSum() { mpfr_clears(total_, term_, nullptr); }

  void add(double x, double factor = 1) {
    mpfr_set_d(term_, x, MPFR_RNDN);
    mpfr_mul_d(term_, term_, factor, MPFR_RNDN);
    mpfr_add(total_, total_, term_, MPFR_RNDN);
    empty_ = false;
  }
  template <class Real> Real round() const {
    if (empty_)
      return 0;
    if constexpr (std::is_same_v<Real, float>)
      return mpfr_get_flt(total_, MPFR_RNDN);
    else
      return mpfr_get_d(total_, MPFR_RNDN);
  }

private:
  mpfr_t total_;
  mpfr_t term_;
  bool empty_ = true;
};

/// Any NaN counts as the positive quiet one, which is the only one that results may hold.
template <class Real> Real canonical(Real value) {
  return std::isnan(value) ? std::numeric_limits<Real>::quiet_NaN() : value;
}

inline constexpr int kindCount = 12;

/// `count` values of one of `kindCount` kinds, each hard in its own way.
template <class Real>
std::vector<Real> hardValues(std::mt19937_64 &random, int kind, std::size_t count) {
  using Limits = std::numeric_limits<Real>;
  constexpr int lowest = Limits::min_exponent - Limits::digits;
  constexpr int highest = Limits::max_exponent;
  const auto between = [&](int low, int high) {
    return low + static_cast<int>(random() % static_cast<unsigned>(high - low + 1));
  };
  const auto scaled = [&](int exponent) {
    const auto fraction = static_cast<Real>(static_cast<std::int64_t>(random()) * 0x1p-63);
    return std::ldexp(fraction, std::clamp(exponent, lowest, highest));
  };
  const Real specials[] = {
      Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN(),  -Limits::quiet_NaN(),
      Limits::max(),      -Limits::max(),      Limits::denorm_min(), -Real(0)};
  const int centre = between(lowest, highest);
  const int spread = between(0, highest / 4);

  std::vector<Real> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    const Real sign = random() % 2 == 0 ? 1 : -1;
    Real &value = values[i];
    switch (kind) {
    case 0:
      value = scaled(between(-3, 3));
      break;
    case 1:
      value = scaled(centre + between(-spread, spread));
      break;
    case 2:
      value = scaled(between(lowest, highest - 20));
      break;
    case 3: // Nearly everything cancels.
      value = i % 3 == 2 ? -values[i - 2] : scaled(between(0, spread) - (i % 3 == 1 ? 100 : 0));
      break;
    case 4:
      value = scaled(between(lowest, lowest + 60));
      break;
    case 5:
      value = i % 2 == 1 && random() % 8 != 0 ? -values[i - 1] : scaled(highest);
      break;
    case 6: // Ties, and near ties.
      value = i == 0                 ? 1
              : i == 1               ? Limits::epsilon() / 2
              : random() % count < 2 ? sign * std::ldexp(Real(1), between(lowest, -Limits::digits))
                                     : 0;
      break;
    case 7:
      value = random() % count == 0 ? Real(0) : -Real(0);
      break;
    case 8:
      value = random() % count < 2 ? specials[random() % std::size(specials)] : scaled(0);
      break;
    case 9: // The scale drifts from one block of terms to the next.
      value = scaled(centre + (spread - highest / 8) * static_cast<int>(i / 700));
      break;
    case 10:
      value = static_cast<Real>(between(-2, 2));
      break;
    default:
      value = random() % 500 == 0 ? scaled(between(lowest, highest))
              : i / 2500 % 2 == 0 ? 0
                                  : std::nextafter(Real(2), Real(0));
    }
  }
  return values;
}

} // namespace mpilint::test
