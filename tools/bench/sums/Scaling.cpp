// What two ranks hide: the cost of combining many contributions, and each rank's messages.
#include "runtime/reductions/Fold.h"
#include "runtime/reductions/Route.h"
#include "tools/bench/sums/Race.h"

#include <cmath>
#include <fmt/core.h>
#include <numeric>
#include <random>

using namespace mpilint;
using namespace mpilint::reductions;

namespace {

void timeKernels(int contributions, std::size_t columns, double decades) {
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  std::uniform_real_distribution<double> decade(-decades / 2, decades / 2);
  std::vector<double> matrix(contributions * columns), result(columns);
  std::ranges::generate(matrix, [&] { return normal(random) * std::pow(10, decade(random)); });
  std::vector<const std::byte *> rows;
  for (int row = 0; row < contributions; ++row)
    rows.push_back(reinterpret_cast<const std::byte *>(&matrix[row * columns]));

  const auto kernel = [&](Arithmetic arithmetic) {
    return [&, fold = findFoldKernel(arithmetic, Real::Double, Shape::Scalar)] {
      fold(rows, columns * sizeof(double), reinterpret_cast<std::byte *>(result.data()));
    };
  };
  const auto plain = [&] {
    std::copy_n(matrix.begin(), columns, result.begin());
    for (int row = 1; row < contributions; ++row)
      for (std::size_t column = 0; column < columns; ++column)
        result[column] += matrix[row * columns + column];
  };
  fmt::print("{:>13}{:>9}{:>9}", contributions, columns, decades);
  for (const double seconds :
       bench::race({plain, kernel(Arithmetic::Sum), kernel(Arithmetic::ExactSum)}))
    fmt::print("{:>9.3f}", seconds * 1e9 / static_cast<double>(matrix.size()));
  fmt::print("\n");
}

/// Adds up the plans that the runtime would follow for an Allreduce of doubles.
void countMessages(int ranks, int ranksPerNode, std::int64_t count) {
  std::vector<int> worldRanks(ranks), nodes(ranks);
  std::iota(worldRanks.begin(), worldRanks.end(), 0);
  std::ranges::transform(worldRanks, nodes.begin(), [&](int rank) { return rank / ranksPerNode; });
  const Lineup lineup(worldRanks, nodes);
  const ReductionShape problem{.count = count, .elementSize = sizeof(double)};

  enum { Messages, Bytes, BytesOffNode, Held, FigureCount };
  std::array<std::int64_t, FigureCount> most{}, total{};
  for (int rank = 0; rank < ranks; ++rank) {
    const Layout layout(lineup, {}, rank);
    const std::int64_t length = segmentLength(layout, problem);
    std::array<std::int64_t, FigureCount> own{};
    Route route;
    for (std::int64_t begin = 0; begin < count; begin += length) {
      route.plan(layout, problem, {begin, std::min(count, begin + length)});
      for (const Transfer &send : route.sends) {
        const std::int64_t bytes = send.rows.size() * send.columns.size() * problem.elementSize;
        ++own[Messages];
        own[Bytes] += bytes;
        own[BytesOffNode] += nodes[send.worldRank] != nodes[rank] ? bytes : 0;
      }
      for (const RouteStage &step : route.steps)
        own[Held] = std::max(own[Held], step.rowCount * step.columns.size() * problem.elementSize);
    }
    for (int figure = 0; figure < FigureCount; ++figure) {
      most[figure] = std::max(most[figure], own[figure]);
      total[figure] += own[figure];
    }
  }
  fmt::print("{:>6}{:>9}{:>9}", ranks, ranksPerNode, count * problem.elementSize);
  for (int figure = 0; figure < FigureCount; ++figure)
    fmt::print("{:>20}", fmt::format("{:.0f} / {}", static_cast<double>(total[figure]) / ranks,
                                     most[figure]));
  fmt::print("\n");
}

} // namespace

int main() {
  fmt::print("Combining, in ns per element of each contribution\n");
  fmt::print("{:>13}{:>9}{:>9}{:>9}{:>9}{:>9}\n", "contributions", "columns", "decades", "plain",
             "ordered", "exact");
  for (const int contributions : {4, 64, 1024}) {
    timeKernels(contributions, 1, 0);
    for (const double decades : {0, 30, 300})
      timeKernels(contributions, 65536 / contributions, decades);
  }

  fmt::print("\nAn Allreduce by messages, per rank: mean / most\n");
  fmt::print("{:>6}{:>9}{:>9}{:>20}{:>20}{:>20}{:>20}\n", "ranks", "per node", "bytes",
             "messages sent", "bytes sent", "of them off node", "largest buffer");
  for (const auto &[ranks, ranksPerNode] : {std::pair(64, 8), std::pair(8192, 128)})
    for (const std::int64_t count : {1, 1024, 131072})
      countMessages(ranks, ranksPerNode, count);
}
