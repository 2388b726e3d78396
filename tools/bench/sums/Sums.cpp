// Times exact sums and dot products on one rank, beside a plain vector loop and ReproBLAS.
#include "tools/bench/sums/Race.h"

#include <cmath>
#include <cstdlib>
#include <fmt/core.h>
#include <mpilint/sum.h>
#include <random>
#include <string_view>

#ifdef MPILINT_HAVE_REPROBLAS
extern "C" {
#include <reproBLAS.h>
}
#endif

namespace {

using mpilint::bench::race;

/// With this many partial sums the compiler may vectorise, and no addition waits for another.
template <class Term> double plainSum(std::size_t count, Term term) {
  constexpr std::size_t width = 32;
  double partial[width] = {};
  std::size_t i = 0;
  for (; i + width <= count; i += width)
    for (std::size_t lane = 0; lane < width; ++lane)
      partial[lane] += term(i + lane);
  double total = 0;
  for (; i < count; ++i)
    total += term(i);
  for (const double value : partial)
    total += value;
  return total;
}

struct Data {
  std::string_view name;
  double decades;
  bool cancels; ///< The second half undoes the first, so that every bit of every term counts.
};

std::vector<double> generate(const Data &data, std::size_t count, unsigned seed) {
  std::mt19937_64 random(seed);
  std::normal_distribution<double> normal;
  std::uniform_real_distribution<double> decade(-data.decades / 2, data.decades / 2);
  std::vector<double> values(count);
  constexpr std::size_t period = 1'000'003;
  for (std::size_t i = 0; i < count; ++i)
    values[i] = i < period ? normal(random) * std::pow(10, decade(random)) : values[i - period];
  return values;
}

void report(const Data &data, std::size_t count) {
  std::vector<double> xs = generate(data, count, 1);
  std::vector<double> ys = generate({}, count, 2);
  for (std::size_t i = 0; data.cancels && i < count / 2; ++i) {
    xs[count / 2 + i] = -xs[i];
    ys[count / 2 + i] = ys[i];
  }
  const double *x = xs.data();
  const double *y = ys.data();

  for (const bool dot : {false, true}) {
    volatile double sink = 0;
    const std::vector<double> seconds = race({
        [&] {
          sink = dot ? mpilint_dot(x, y, count, MPI_COMM_WORLD)
                     : mpilint_sum(x, count, MPI_COMM_WORLD);
        },
        [&] {
          mpilint::Accumulator acc;
          dot ? acc.addDot(x, y, count) : acc.add(x, count);
          sink = acc.round();
        },
        [&] {
          sink = dot ? plainSum(count, [&](std::size_t i) { return x[i] * y[i]; })
                     : plainSum(count, [&](std::size_t i) { return x[i]; });
        },
#ifdef MPILINT_HAVE_REPROBLAS
        [&] {
          const auto n = static_cast<int>(count);
          sink = dot ? reproBLAS_ddot(n, x, 1, y, 1) : reproBLAS_dsum(n, x, 1);
        },
#endif
    });
    fmt::print("{:<4}{:<13}{:>9}", dot ? "dot" : "sum", data.name, count);
    for (const double time : seconds)
      fmt::print("{:>12.3f}", time * 1e9 / static_cast<double>(count));
    fmt::print("{:>12.2f}", seconds[0] / seconds[2]);
    if (seconds.size() > 3)
      fmt::print("{:>12.2f}", seconds[3] / seconds[0]);
    fmt::print("\n");
  }
}

} // namespace

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  std::vector<std::size_t> counts = {4096, 65536, 1'000'000, 32'000'000};
  if (argc > 1)
    counts.clear();
  for (int i = 1; i < argc; ++i)
    counts.push_back(std::strtoull(argv[i], nullptr, 10));

  fmt::print("{:<26}{:>12}{:>12}{:>12}", "ns per element", "mpilint", "accumulator", "plain");
#ifdef MPILINT_HAVE_REPROBLAS
  fmt::print("{:>12}{:>12}{:>12}\n", "ReproBLAS", "x plain", "speed-up");
#else
  fmt::print("{:>12}\n", "x plain");
#endif
  for (const Data &data : {Data{"normal", 0, false}, Data{"30 decades", 30, false},
                           Data{"300 decades", 300, false}, Data{"sums to zero", 0, true}})
    for (const std::size_t count : counts)
      report(data, count);
  MPI_Finalize();
}
