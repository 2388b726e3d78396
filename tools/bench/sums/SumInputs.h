// Kinds of data for timing sums. A sum takes `x`, and a dot product both.
#pragma once

#include <cmath>
#include <numbers>
#include <numeric>
#include <random>
#include <string_view>
#include <vector>

namespace mpilint::bench {

struct Factors {
  std::vector<double> x;
  std::vector<double> y;
};

/// `y` is normal, and `x` is `value(random, place)` for places from 0 to 1.
template <class Value> Factors generate(std::size_t count, Value value) {
  std::mt19937_64 random(count);
  std::normal_distribution<double> normal;
  Factors factors;
  for (std::size_t i = 0; i < count; ++i) {
    factors.x.push_back(value(random, static_cast<double>(i) / static_cast<double>(count)));
    factors.y.push_back(normal(random));
  }
  return factors;
}

template <int Decades> Factors spread(std::size_t count) {
  std::normal_distribution<double> normal;
  std::uniform_real_distribution<double> part(-0.5, 0.5);
  return generate(count, [&](auto &random, double) {
    const double scale = std::pow(10, Decades * part(random));
    return scale * normal(random);
  });
}

/// The second half undoes the first, so that every bit of every term counts.
template <int Decades> Factors cancelling(std::size_t count) {
  auto [x, y] = spread<Decades>(count);
  x.back() = 0;
  for (std::size_t i = 0; i < count / 2; ++i) {
    x[count / 2 + i] = -x[i];
    y[count / 2 + i] = y[i];
  }
  return {x, y};
}

/// Only rounding errors are left of the sum and of the dot product.
inline Factors sines(std::size_t count) {
  const auto mode = [&](int waves) {
    const double frequency = 2 * std::numbers::pi * waves;
    return generate(count, [&](auto &, double place) { return std::sin(frequency * place); }).x;
  };
  return {mode(2), mode(3)};
}

inline Factors sparse(std::size_t count) {
  std::normal_distribution<double> normal;
  return generate(count,
                  [&](auto &random, double) { return random() % 10 == 0 ? normal(random) : 0; });
}

inline Factors heavyTailed(std::size_t count) {
  std::cauchy_distribution<double> cauchy;
  return generate(count, [&](auto &random, double) { return std::pow(cauchy(random), 3); });
}

inline Factors growing(std::size_t count) {
  return generate(count, [](auto &, double place) { return std::pow(10, 100 * place - 50); });
}

/// A narrow bell curve, whose tails fall to 1e-170.
inline Factors bell(std::size_t count) {
  return generate(count,
                  [](auto &, double place) { return std::exp(-800 * std::pow(place - 0.3, 2)); });
}

struct SumInput {
  std::string_view name;
  Factors (*make)(std::size_t count);
};

inline constexpr SumInput sumInputs[] = {{"normal", spread<0>},
                                         {"decades-30", spread<30>},
                                         {"decades-300", spread<300>},
                                         {"cancelling", cancelling<0>},
                                         {"cancelling-30", cancelling<30>},
                                         {"cancelling-300", cancelling<300>},
                                         {"sines", sines},
                                         {"sparse", sparse},
                                         {"heavy-tailed", heavyTailed},
                                         {"growing", growing},
                                         {"bell", bell}};

} // namespace mpilint::bench
