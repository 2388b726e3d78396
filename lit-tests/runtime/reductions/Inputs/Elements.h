// Pairs of a type and an op, each with hard inputs and a serial oracle.
#pragma once

#include "lit-tests/unit/sum/Oracle.h"

#include <complex>
#include <cstring>
#include <functional>
#include <mpi.h>
#include <span>

namespace mpilint::test {

/// One element as it lies in a buffer. Its gaps hold `untouched`.
using Element = std::vector<unsigned char>;
inline constexpr unsigned char untouched = 0xa5;

struct Elements {
  const char *name;
  MPI_Datatype type;
  MPI_Op op;
  std::size_t extent;
  /// One element for each of so many ranks.
  std::function<std::vector<Element>(std::mt19937_64 &, int)> generate;
  std::function<Element(std::span<const Element>)> reduce;
};

template <class Value> Value get(const Element &element, std::size_t index = 0) {
  Value value;
  std::memcpy(&value, &element[index * sizeof value], sizeof value);
  return value;
}

template <class Value> void put(Element &element, std::size_t index, Value value) {
  constexpr bool extended = std::numeric_limits<Value>::digits == 64 && sizeof value == 16;
  std::memset(&element[index * sizeof value], 0, sizeof value);
  std::memcpy(&element[index * sizeof value], &value, extended ? 10 : sizeof value);
}

/// Elements of `parts` reals. `reduce` gets the reals of all ranks, one rank after another.
template <class Real, class Reduce>
Elements reals(const char *name, MPI_Datatype type, MPI_Op op, std::size_t parts, Reduce reduce) {
  const std::size_t extent = parts * sizeof(Real);
  const auto generate = [=](std::mt19937_64 &random, int ranks) {
    using Source = std::conditional_t<std::is_same_v<Real, float>, float, double>;
    std::vector<Element> column(ranks, Element(extent));
    for (std::size_t part = 0; part < parts; ++part) {
      const auto values = hardValues<Source>(random, random() % kindCount, ranks);
      for (int rank = 0; rank < ranks; ++rank)
        put<Real>(column[rank], part, values[rank]);
    }
    return column;
  };
  return {name, type, op, extent, generate, [=](std::span<const Element> column) {
            std::vector<Real> values;
            for (const Element &element : column)
              for (std::size_t part = 0; part < parts; ++part)
                values.push_back(get<Real>(element, part));
            Element result(extent);
            for (std::size_t part = 0; part < parts; ++part)
              put(result, part, canonical<Real>(reduce(values, part)));
            return result;
          }};
}

template <class Real>
Elements sums(const char *name, MPI_Datatype type, std::size_t parts, bool exact) {
  return reals<Real>(name, type, MPI_SUM, parts, [=](const auto &values, std::size_t part) -> Real {
    MpfrSum unrounded;
    Real total = -Real(0);
    for (std::size_t i = part; i < values.size(); i += parts) {
      unrounded.add(static_cast<double>(values[i]));
      total += values[i];
    }
    return exact ? unrounded.round<Real>() : total;
  });
}

template <class Real> Elements extremes(const char *name, MPI_Datatype type, MPI_Op op) {
  return reals<Real>(name, type, op, 1, [=](std::vector<Real> values, std::size_t) {
    if (std::ranges::any_of(values, [](Real value) { return std::isnan(value); }))
      return std::numeric_limits<Real>::quiet_NaN();
    std::ranges::sort(values, {},
                      [](Real value) { return std::pair(value, !std::signbit(value)); });
    return op == MPI_MAX ? values.back() : values.front();
  });
}

inline Elements products(const char *name, MPI_Datatype type, std::size_t parts) {
  return reals<double>(name, type, MPI_PROD, parts, [=](const auto &values, std::size_t part) {
    double real = values[0];
    std::complex<double> complex(values[0], values[parts - 1]);
    for (std::size_t i = parts; i < values.size(); i += parts) {
      real *= values[i];
      complex *= std::complex(values[i], values[i + parts - 1]);
    }
    return parts == 1 ? real : part == 0 ? complex.real() : complex.imag();
  });
}

inline Elements minimumLocations() {
  const auto generate = [](std::mt19937_64 &random, int ranks) {
    std::vector<Element> column;
    for (const double value : hardValues<double>(random, random() % kindCount, ranks)) {
      put(column.emplace_back(16, untouched), 0, canonical(value));
      put(column.back(), 2, static_cast<int>(random() % 100));
    }
    return column;
  };
  return {"minloc", MPI_DOUBLE_INT, MPI_MINLOC, 16, generate, [](std::span<const Element> column) {
            return std::ranges::min(column, {}, [](const Element &element) {
              const auto value = get<double>(element);
              return std::tuple(!std::isnan(value), std::isnan(value) ? 0 : value,
                                get<int>(element, 2));
            });
          }};
}

/// Neither commutative nor associative, so only one order gives its result. Every other word is a
/// gap, starting with the first.
inline void mixWords(void *in, void *inOut, int *count, MPI_Datatype *type) {
  MPI_Aint lowerBound = 0, extent = 0;
  MPI_Type_get_extent(*type, &lowerBound, &extent);
  auto *right = static_cast<std::uint32_t *>(inOut);
  for (MPI_Aint i = 1; i < *count * extent / 4; i += 2)
    right[i] += 31 * static_cast<std::uint32_t *>(in)[i];
}

inline Elements gappedWords(const char *name, int words) {
  std::vector<int> places(words);
  for (int i = 0; i < words; ++i)
    places[i] = 2 * i + 1;
  const std::size_t extent = 8 * places.size();
  MPI_Datatype indexed, type;
  MPI_Type_create_indexed_block(words, 1, places.data(), MPI_UINT32_T, &indexed);
  MPI_Type_create_resized(indexed, 0, static_cast<MPI_Aint>(extent), &type);
  MPI_Type_free(&indexed);
  MPI_Type_commit(&type);
  MPI_Op op;
  MPI_Op_create(mixWords, 0, &op);

  const auto generate = [=](std::mt19937_64 &random, int ranks) {
    std::vector<Element> column(ranks, Element(extent, untouched));
    for (Element &element : column)
      for (auto seed = static_cast<std::uint32_t>(random()); const int place : places)
        put(element, place, seed * place);
    return column;
  };
  return {name, type, op, extent, generate, [=](std::span<const Element> column) {
            Element total = column[0];
            for (const Element &next : column.subspan(1))
              for (const int place : places)
                put(total, place,
                    31 * get<std::uint32_t>(total, place) + get<std::uint32_t>(next, place));
            return total;
          }};
}

inline std::vector<Elements> allElements(bool exact) {
  MPI_Datatype unnamedDouble;
  MPI_Type_create_f90_real(15, MPI_UNDEFINED, &unnamedDouble);
  return {sums<double>("double sum", MPI_DOUBLE, 1, exact),
          sums<double>("f90 real sum", unnamedDouble, 1, exact),
          sums<float>("float sum", MPI_FLOAT, 1, exact),
          sums<double>("double complex sum", MPI_C_DOUBLE_COMPLEX, 2, exact),
          sums<float>("float complex sum", MPI_COMPLEX, 2, exact),
          sums<long double>("long double sum", MPI_LONG_DOUBLE, 1, false),
          extremes<double>("double max", MPI_DOUBLE, MPI_MAX),
          extremes<float>("float min", MPI_FLOAT, MPI_MIN),
          extremes<long double>("long double max", MPI_LONG_DOUBLE, MPI_MAX),
          products("double product", MPI_DOUBLE, 1),
          products("complex product", MPI_C_DOUBLE_COMPLEX, 2),
          minimumLocations(),
          gappedWords("user op", 3)};
}

} // namespace mpilint::test
