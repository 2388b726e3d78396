// The kernels for types that have no vector form: long double, complex products and value-index
// pairs.
#include "runtime/reductions/Fold.h"

#include <cmath>
#include <complex>
#include <cstring>
#include <limits>

namespace mpilint::reductions {
namespace {

template <class Value> Value load(const std::byte *place) {
  Value value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

template <class Value> void store(std::byte *place, Value value) {
  if (std::isnan(value))
    value = std::numeric_limits<Value>::quiet_NaN();
  std::memcpy(place, &value, sizeof value);
  // The x87 format leaves the rest of its 16 bytes to chance.
  constexpr std::size_t extendedBytes = 10;
  if constexpr (std::numeric_limits<Value>::digits == 64)
    std::memset(place + extendedBytes, 0, sizeof value - extendedBytes);
}

/// The order of MPI_MAX, or of MPI_MIN. NaN beats every number.
template <bool Largest, class Value> bool beats(Value a, Value b) {
  return std::isnan(a) ? !std::isnan(b) : Largest ? a > b : a < b;
}

template <Arithmetic Op, class Value> struct Number {
  static constexpr std::size_t size = sizeof(Value);
  explicit Number(const std::byte *place) : value(load<Value>(place)) {}
  void save(std::byte *place) const { store(place, value); }

  void absorb(const Number &next) {
    constexpr bool largest = Op == Arithmetic::Max;
    if constexpr (Op == Arithmetic::Sum)
      value += next.value;
    else if constexpr (Op == Arithmetic::Prod)
      value *= next.value;
    else if (next.value == value ? std::signbit(value) == largest
                                 : beats<largest>(next.value, value))
      value = next.value;
  }

  Value value;
};

template <class Value> struct ComplexFactor {
  static constexpr std::size_t size = 2 * sizeof(Value);
  explicit ComplexFactor(const std::byte *place)
      : value(load<Value>(place), load<Value>(place + sizeof(Value))) {}
  void save(std::byte *place) const {
    store(place, value.real());
    store(place + sizeof(Value), value.imag());
  }
  void absorb(const ComplexFactor &next) { value *= next.value; }

  std::complex<Value> value;
};

template <bool Largest, class Value, class Index> struct Located {
  static constexpr std::size_t size = sizeof(Value) + sizeof(Index);
  explicit Located(const std::byte *place)
      : value(load<Value>(place)), index(load<Index>(place + sizeof(Value))) {}
  void save(std::byte *place) const {
    store(place, value);
    store(place + sizeof(Value), index);
  }
  void absorb(const Located &next) {
    if (beats<Largest>(next.value, value) ||
        (!beats<Largest>(value, next.value) && next.index < index))
      *this = next;
  }

  Value value;
  Index index;
};

template <class Element> void fold(Rows rows, std::size_t bytes, std::byte *result) {
  for (std::size_t offset = 0; offset < bytes; offset += Element::size) {
    Element total(rows[0] + offset);
    for (const std::byte *row : rows.subspan(1))
      total.absorb(Element(row + offset));
    total.save(result + offset);
  }
}

template <bool Largest, class Value> FoldKernel locationKernel(Shape shape) {
  return shape == Shape::WithInt ? fold<Located<Largest, Value, int>>
                                 : fold<Located<Largest, Value, Value>>;
}

template <class Value> FoldKernel scalarKernel(Arithmetic arithmetic, Shape shape) {
  if (arithmetic == Arithmetic::Prod)
    return fold<ComplexFactor<Value>>;
  return arithmetic == Arithmetic::MaxLoc ? locationKernel<true, Value>(shape)
                                          : locationKernel<false, Value>(shape);
}

FoldKernel longDoubleKernel(Arithmetic arithmetic) {
  using enum Arithmetic;
  return arithmetic == Prod  ? fold<Number<Prod, long double>>
         : arithmetic == Max ? fold<Number<Max, long double>>
         : arithmetic == Min ? fold<Number<Min, long double>>
                             : fold<Number<Sum, long double>>;
}

} // namespace

FoldKernel findFoldKernel(Arithmetic arithmetic, Real real, Shape shape) {
  using enum Arithmetic;
  const bool isSum = arithmetic == Sum || arithmetic == ExactSum;
  const bool locates = arithmetic == MaxLoc || arithmetic == MinLoc;
  // A complex sum is a sum of twice as many reals.
  if (shape == Shape::Scalar ? !locates : shape == Shape::Complex && isSum)
    return real == Real::LongDouble ? longDoubleKernel(arithmetic)
                                    : detail::findVectorKernel(arithmetic, real);
  if (shape == Shape::Complex ? arithmetic != Prod : shape == Shape::Scalar || !locates)
    return nullptr;
  return real == Real::Float    ? scalarKernel<float>(arithmetic, shape)
         : real == Real::Double ? scalarKernel<double>(arithmetic, shape)
                                : scalarKernel<long double>(arithmetic, shape);
}

} // namespace mpilint::reductions
