// The range of a block of terms, and the windows of bits that are chosen to hold it.
#pragma once

#include "runtime/base/Layers.h"

#include <algorithm>

namespace mpilint::sum {

/// A product's rounding error lies this many bits below it.
inline constexpr int errorShift = 53;
/// A term with no bit below 2^lowestBottom loses none by underflow, nor does a product's error.
template <bool Products> inline constexpr int lowestBottom = Products ? -1074 + errorShift : -1074;

/// The terms, with products rounded, are at most 2^top and are multiples of 2^bottom.
struct Magnitudes {
  static constexpr int outOfReach = 1 << 12;

  bool allZero() const { return top < bottom; }
  Magnitudes operator|(const Magnitudes &other) const {
    return {std::max(top, other.top), std::min(bottom, other.bottom)};
  }

  int top = -outOfReach;
  int bottom = outOfReach;
};

/// Adjoining ranges of bits, each of which is summed by itself.
struct Windows {
  static constexpr int width = 102;
  /// Above this, the constant that cuts the first window would overflow.
  static constexpr int highestTop = 1021;

  /// The windows for these terms. There are none if it would take too many.
  template <bool Products> static Windows holding(const Magnitudes &terms, bool exact) {
    const int most = exact ? mostExact<Products> : mostLeading<Products>;
    const int needed = (terms.top - terms.bottom + width - 1) / width;
    const bool holdsAll = needed <= most && terms.bottom >= lowestBottom<Products>;
    if (terms.allZero() || terms.top > highestTop || (exact && !holdsAll))
      return {};
    Windows windows{holdsAll ? needed : most, terms.top, !holdsAll};
    // A loop, unlike a maximum, lets the processor go on before it has the count.
    while (windows.bottom() < lowestBottom<Products>) [[unlikely]]
      windows.top += lowestBottom<Products> - windows.bottom();
    return windows;
  }

  /// The same with room for terms that are somewhat larger or smaller.
  template <bool Products> static Windows around(const Magnitudes &terms, bool exact) {
    constexpr int leastHeadroom = 4;
    constexpr int wideHeadroom = 24;
    Windows windows = holding<Products>({terms.top + leastHeadroom, terms.bottom}, exact);
    const int more =
        windows.mayDrop ? wideHeadroom - leastHeadroom : (terms.bottom - windows.bottom()) / 4;
    windows.top = std::min(windows.top + more, highestTop);
    // For values, the same code runs either way.
    windows.mayDrop |= !exact && !Products && windows.count == mostLeading<Products>;
    return windows;
  }

  /// With more, a table is as quick.
  template <bool Products> static constexpr int mostExact = Products ? 3 : 4;
  /// Products have as many again for their errors.
  template <bool Products> static constexpr int mostLeading = Products ? 1 : 2;

  int bottom() const { return top - count * width; }
  bool accept(const Magnitudes &terms) const {
    return count != 0 && terms.top <= top && (mayDrop || terms.bottom >= bottom());
  }

  int count = 0;
  int top = 0;
  bool mayDrop = false; ///< Bits below the last window.
};

} // namespace mpilint::sum
