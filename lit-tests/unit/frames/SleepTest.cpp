#include "runtime/paths/Decode.h"
#include "runtime/paths/PathFrames.h"
#include "runtime/recorder/Capture.h"
#include "tools/diagnosis/Suspects.h"

#include <gtest/gtest.h>
#include <thread>

using namespace mpilint;
using namespace mpilint::recorder;

namespace {

/// As instrumented code does.
void evaluate(SleepState &branch, unsigned times) {
  for (unsigned i = 0; i < times && branch.pace != SleepState::asleep; ++i)
    mpilint_branch_or_sleep(&branch, i % 2);
}

[[gnu::noinline]] void callMpi() { capturePath(MPILINT_CALLER()); }

TEST(Sleep, ABranchInStepWithMpiKeepsItsCount) {
  static SleepState branch{0, 101};
  for (int step = 0; step < 10000; ++step) {
    evaluate(branch, 2);
    callMpi();
  }
  const BranchCount *count = findCount(threadTrail(), branch.id);
  ASSERT_NE(count, nullptr);
  EXPECT_EQ(count->evaluations, 20000);
  EXPECT_EQ(count->sum, 10000);
}

TEST(Sleep, ACountThatHasStoppedIsNotCompared) {
  static SleepState branch{0, 202};
  evaluate(branch, 3);
  const Trail early = *threadTrail();
  const SiteTable::Routine routine{
      "f", 0, 1, branch.id, {{1, SiteTable::Branch::Counted | SiteTable::Branch::MaySleep, {}}}};
  const diagnosis::Suspect suspect{nullptr, &routine, routine.branches.data()};
  EXPECT_EQ(compareCounts(suspect, &early, threadTrail()), diagnosis::Counts::Equal);

  std::thread([] { evaluate(branch, 10000); }).join();
  ASSERT_EQ(branch.pace, SleepState::asleep);
  callMpi();
  EXPECT_EQ(compareCounts(suspect, &early, threadTrail()), diagnosis::Counts::Unknown);

  static SleepState copyInAnotherUnit{0, branch.id};
  evaluate(copyInAnotherUnit, 3);
  EXPECT_EQ(findCount(threadTrail(), branch.id), nullptr);
}

TEST(Sleep, ACountOfCallsNeverLooksLostByItself) {
  Trail trail;
  for (int call = 0; call < 1000; ++call) {
    trail.countEntry(7);
    ASSERT_FALSE(trail.hasLost(7));
  }
  trail.lose(7);
  trail.countEntry(7);
  EXPECT_TRUE(trail.hasLost(7));
}

TEST(Sleep, ASleepingFrameTakesThePlaceOfADeadOne) {
  const FrameSlot awake[] = {{{2, 0, 1}, 900, 800}, {{2, 0, 2}, 800, 760}, {{2, 1, 3}, 700, 600}};
  const FrameSlot sleeping[] = {{{2, 0, 4}, 500, 400}, {{2, 0, 5}, 800, 700}};
  std::vector<std::pair<FunctionId, int>> merged;
  for (const FrameSlot &slot : mergeFrames(awake, sleeping))
    merged.emplace_back(slot.word.function, slot.word.detached);
  EXPECT_EQ(merged, (decltype(merged){{1, 0}, {5, 0}, {3, 0}, {4, 1}}));
}

} // namespace
