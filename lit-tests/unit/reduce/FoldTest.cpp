// The kernels that combine contributions, on every instruction set of this machine.
#include "runtime/reductions/Fold.h"
#include "lit-tests/unit/sum/Oracle.h"

#include <cstring>
#include <gtest/gtest.h>

namespace mpilint::test {

using namespace reductions;

namespace {

template <class Value> struct Fold : testing::Test {
  using Matrix = std::vector<std::vector<Value>>;
  static constexpr Real real = sizeof(Value) == 4 ? Real::Float : Real::Double;
  static constexpr std::size_t columns = 91;

  /// Each row of `prefixes[op]` is what a scan gives that rank.
  void generate(std::mt19937_64 &random, std::size_t rowCount, int kind) {
    input.assign(rowCount, std::vector<Value>(columns));
    prefixes.fill(input);
    for (std::size_t column = 0; column < columns; ++column) {
      const std::vector<Value> values = hardValues<Value>(random, kind, rowCount);
      MpfrSum exact;
      Value sum = -Value(0), product = 1, most = values[0], least = values[0];
      const auto key = [](Value value) { return std::pair(value, !std::signbit(value)); };
      for (std::size_t row = 0; row < rowCount; ++row) {
        const Value value = input[row][column] = values[row];
        exact.add(value);
        sum += value;
        product *= value;
        most = std::isnan(value) || key(value) > key(most) ? value : most;
        least = std::isnan(value) || key(value) < key(least) ? value : least;
        for (std::size_t op = 0;
             const Value result : {sum, exact.round<Value>(), product, most, least})
          prefixes[op++][row][column] = canonical(result);
      }
    }
  }

  void check() {
    constexpr std::size_t bytes = columns * sizeof(Value);
    Matrix output = input;
    std::vector<const std::byte *> rows;
    std::vector<std::byte *> results;
    for (std::size_t row = 0; row < input.size(); ++row) {
      rows.push_back(reinterpret_cast<const std::byte *>(input[row].data()));
      results.push_back(reinterpret_cast<std::byte *>(output[row].data()));
    }
    for (std::size_t op = 0; op < prefixes.size(); ++op) {
      findFoldKernel(Arithmetic(op), real, Shape::Scalar)(rows, bytes, results[0]);
      EXPECT_EQ(std::memcmp(results[0], prefixes[op].back().data(), bytes), 0) << "op " << op;
    }
    scanExactly(real, rows, bytes, results);
    const Matrix &exact = prefixes[static_cast<std::size_t>(Arithmetic::ExactSum)];
    for (std::size_t row = 0; row < input.size(); ++row)
      ASSERT_EQ(std::memcmp(results[row], exact[row].data(), bytes), 0) << "scan, row " << row;
  }

  Matrix input;
  std::array<Matrix, 5> prefixes;
};

using Values = testing::Types<float, double>;
TYPED_TEST_SUITE(Fold, Values, );

TYPED_TEST(Fold, MatchesSerialLoopsAndMpfr) {
  std::mt19937_64 random(1);
  for (const std::size_t rowCount : {1, 2, 3, 3, 3, 4, 4, 5, 6, 7, 17, 64, 1024}) {
    for (int kind = 0; kind < kindCount; ++kind) {
      this->generate(random, rowCount, kind);
      onEachInstructionSet([&](int set) {
        SCOPED_TRACE(testing::Message()
                     << rowCount << " rows of kind " << kind << " on instruction set " << set);
        this->check();
      });
    }
  }
}

} // namespace
} // namespace mpilint::test
