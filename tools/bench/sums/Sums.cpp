// Times exact sums and dot products on one rank, beside a plain vector loop and ReproBLAS.
// bench-exact-sum [LENGTH...] [KIND...]; a KIND is the name of one row's data.
#include "tools/bench/sums/Race.h"
#include "tools/bench/sums/SumInputs.h"

#include <cctype>
#include <fmt/core.h>
#include <mpilint/sum.h>

#ifdef MPILINT_HAVE_REPROBLAS
extern "C" {
#include <binned.h>
#include <reproBLAS.h>
}
#define WITH_REPROBLAS(...) __VA_ARGS__
#else
#define WITH_REPROBLAS(...)
#endif

namespace {

using namespace mpilint::bench;

volatile double sink = 0;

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

template <class Add> auto accumulating(Add add) {
  return [add] {
    mpilint::Accumulator acc;
    add(acc);
    sink = acc.round();
  };
}

/// The first `ours` of the rivals are ours, and ReproBLAS follows the plain loop.
void report(std::string_view work, std::string_view kind, std::size_t count, std::size_t ours,
            const std::vector<std::function<void()>> &rivals) {
  const std::vector<double> seconds = race(rivals);
  const std::size_t blank = 12 * (2 - ours);
  fmt::print("{:<7}{:<15}{:>9}{:{}}", work, kind, count, "", blank);
  for (const double time : seconds)
    fmt::print("{:>12.3f}", time * 1e9 / static_cast<double>(count));
  fmt::print("{:{}}", "", blank);
  for (std::size_t i = 0; i < ours && seconds.size() > ours + 1; ++i)
    fmt::print("{:>12.2f}", seconds.back() / seconds[i]);
  fmt::print("\n");
}

void reportArrays(const SumInput &input, std::size_t count) {
  const Factors factors = input.make(count);
  // Each starts at another place in a cache line, so not all loads can be aligned.
  std::vector<double> memory(2 * count + 24);
  double *const x = memory.data() + (1 - reinterpret_cast<std::uintptr_t>(memory.data()) / 8) % 8;
  double *const y = x + (count + 7) / 8 * 8 + 3;
  std::ranges::copy(factors.x, x);
  std::ranges::copy(factors.y, y);
  [[maybe_unused]] const auto n = static_cast<int>(count);
  report("sum", input.name, count, 2,
         {[&] { sink = mpilint_sum(x, count, MPI_COMM_WORLD); },
          accumulating([&](auto &acc) { acc.add(x, count); }),
          [&] { sink = plainSum(count, [&](std::size_t i) { return x[i]; }); },
          WITH_REPROBLAS([&] { sink = reproBLAS_dsum(n, x, 1); })});
  report("dot", input.name, count, 2,
         {[&] { sink = mpilint_dot(x, y, count, MPI_COMM_WORLD); },
          accumulating([&](auto &acc) { acc.addDot(x, y, count); }),
          [&] { sink = plainSum(count, [&](std::size_t i) { return x[i] * y[i]; }); },
          WITH_REPROBLAS([&] { sink = reproBLAS_ddot(n, x, 1, y, 1); })});
}

/// The other ways to add to an accumulator. ReproBLAS gets the floats as doubles, for a like
/// precision.
void reportOthers(const SumInput &input, std::size_t count) {
  const std::vector<double> x = input.make(count).x;
  const std::vector<float> floats(x.begin(), x.end());
  report("floats", input.name, count, 1,
         {accumulating([&](auto &acc) { acc.add(floats.data(), count); }),
          [&] { sink = plainSum(count, [&](std::size_t i) { return floats[i]; }); },
          WITH_REPROBLAS([&] { sink = reproBLAS_dsum(static_cast<int>(count), x.data(), 1); })});
  report("singly", input.name, count, 1,
         {accumulating([&](auto &acc) {
            for (const double value : x)
              acc += value;
          }),
          [&] { sink = std::accumulate(x.begin(), x.end(), 0.0); }, WITH_REPROBLAS([&] {
            constexpr int folds = 3;
            double_binned acc[2 * folds] = {};
            for (const double value : x)
              binned_dbdadd(folds, value, acc);
            sink = binned_ddbconv(folds, acc);
          })});
}

} // namespace

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  std::vector<std::size_t> counts;
  std::vector<SumInput> inputs;
  for (int i = 1; i < argc; ++i) {
    const auto named = std::ranges::find(sumInputs, argv[i], &SumInput::name);
    if (named != std::end(sumInputs)) {
      inputs.push_back(*named);
    } else if (const std::size_t count = std::strtoull(argv[i], nullptr, 10);
               std::isdigit(argv[i][0]) != 0 && count != 0) {
      counts.push_back(count);
    } else {
      fmt::print(stderr, "'{}' is neither a length nor a kind of data\n", argv[i]);
      MPI_Abort(MPI_COMM_WORLD, 2);
    }
  }
  if (counts.empty())
    counts = {100, 333, 1000, 4096, 65536, 1'000'000};
  if (inputs.empty())
    inputs.assign(std::begin(sumInputs), std::end(sumInputs));

  fmt::print("{:<31}{:>12}{:>12}{:>12}", "ns per element", "mpilint", "accumulator", "plain");
  WITH_REPROBLAS(fmt::print("{:>12}{:>24}", "ReproBLAS", "speed-ups of the two");)
  fmt::print("\n");
  for (const SumInput &input : inputs)
    for (const std::size_t count : counts)
      reportArrays(input, count);
  for (const std::size_t count : counts)
    reportOthers(inputs.front(), count);
  MPI_Finalize();
}
