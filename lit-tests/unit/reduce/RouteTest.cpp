// The message plans, at sizes that no test job can have.
#include "runtime/reductions/Route.h"

#include <gtest/gtest.h>
#include <map>
#include <numeric>
#include <random>

namespace mpilint {

using namespace reductions;

namespace {

/// Plans the first segment on all ranks, which lie at random on `nodeCount` nodes.
void checkPlans(int ranks, int nodeCount, ReductionShape problem) {
  SCOPED_TRACE(testing::Message() << ranks << " ranks, " << nodeCount << " nodes, " << problem.count
                                  << " elements, family " << static_cast<int>(problem.family));
  std::mt19937 random(ranks);
  std::vector<int> worldRanks(ranks), nodes(ranks);
  std::iota(worldRanks.begin(), worldRanks.end(), 0);
  std::ranges::generate(nodes, [&] { return static_cast<int>(random() % nodeCount); });
  const Lineup lineup(worldRanks, nodes);
  problem.root = ranks / 3;
  for (int rank = 0; rank <= ranks; ++rank)
    problem.offsets.push_back(problem.count * rank / ranks);

  using Messages = std::map<std::pair<int, int>, std::vector<std::array<std::int64_t, 3>>>;
  Messages sent, received;
  std::int64_t combinedColumns = 0;
  Range segment;
  for (int rank = 0; rank < ranks; ++rank) {
    const Layout layout(lineup, {}, rank);
    segment = {0, std::min(problem.count, segmentLength(layout, problem))};
    Route route;
    route.plan(layout, problem, segment);
    for (const auto &[peer, rows, columns] : route.sends)
      sent[{rank, peer}].push_back({rows.size(), columns.begin, columns.end});
    for (const auto &[peer, rows, columns] : route.receives)
      received[{peer, rank}].push_back({rows.size(), columns.begin, columns.end});

    ASSERT_LE(route.sends.size(), 50 * layout.levels.size());
    for (const RouteStage &step : route.steps) {
      // The message plus the rank count, never their product.
      ASSERT_LE(step.rowCount * step.columns.size() * problem.elementSize,
                2 * problem.count * problem.elementSize + 16 * ranks + 32768);
      combinedColumns += step.then != RouteStage::Then::Nothing ? step.columns.size() : 0;
    }
    const Range result = route.steps.back().columns;
    if (problem.family == Family::ReduceScatter)
      ASSERT_EQ(result.size(),
                (Range{problem.offsets[rank], problem.offsets[rank + 1]} & segment).size());
    else
      ASSERT_EQ(result.size(),
                problem.family != Family::Reduce || rank == problem.root ? segment.size() : 0);
  }
  EXPECT_TRUE(sent == received);
  EXPECT_GE(combinedColumns, segment.size());
}

TEST(Route, MessagesMatchAndMemoryScales) {
  for (const auto &[ranks, nodeCount] : {std::pair(2, 1), {64, 8}, {300, 1}, {300, 290}, {700, 19}})
    for (const Family family :
         {Family::Allreduce, Family::Reduce, Family::ReduceScatter, Family::Scan})
      for (const std::int64_t count : {1, 37, 200'000})
        checkPlans(ranks, nodeCount, {.family = family, .count = count, .elementSize = 8});
}

TEST(Route, NoRankHoldsAColumnOfLargeElements) {
  for (const Family family : {Family::Allreduce, Family::Reduce, Family::Exscan})
    checkPlans(500, 20, {.family = family, .count = 1, .elementSize = 100'000});
}

} // namespace
} // namespace mpilint
