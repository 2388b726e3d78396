// What code built with `--predict` and the runtime agree on.
//
// A guard is a branch that decides whether a call is made which may lead to a collective. It is
// open from its evaluation to its join, where its two sides meet again.
#pragma once

#include <cstdint>

namespace mpilint {

/// Hashes of a function, its file and a number within it.
using GuardId = std::uint32_t;
/// 0 is no comparison.
using ComparisonId = std::uint32_t;

/// Then its operands are the bits of doubles.
constexpr bool comparesReals(ComparisonId id) { return id % 2 == 1; }

struct Compared {
  ComparisonId id = 0;
  std::int64_t left = 0;
  std::int64_t right = 0;
};

/// One for each guard, in the program's data. All threads share it, and any value is a valid one.
struct GuardState {
  /// The side that this way takes may lead to a collective.
  static constexpr unsigned opens(unsigned way) { return 1U << way; }
  /// The side that this way leaves out is sure to make a call that may be a collective.
  static constexpr unsigned passes(unsigned way) { return 4U << way; }

  /// The only field that instrumented code reads. While it is 0 the guard calls no hook.
  std::uint8_t awake = 1;
  std::uint8_t ways = 0;
  std::uint16_t join = 0; ///< Numbered within its function.
  GuardId id = 0;

  // The runtime's own. They start as 0.
  std::uint16_t evaluations = 0;
  std::uint16_t lastPassedIn = 0;
  std::uint8_t passesInInterval = 0;
  std::uint8_t intervalsPassed = 0;
  std::uint8_t hasGuarded = 0;
  std::uint8_t hasSlept = 0;
};
static_assert(sizeof(GuardState) == 16);

/// One for each live call of a function with guards, on its stack. It starts as 0. The low bits
/// tell which joins have open guards, and the others are the runtime's.
using OpenJoins = std::uint64_t;
inline constexpr unsigned joinBits = 48;
constexpr OpenJoins bitOfJoin(unsigned join) { return OpenJoins{1} << (join % joinBits); }
inline constexpr std::uint32_t everyJoin = UINT32_MAX;

/// A 32-bit count that all instrumented binaries share: the threads that are in a call whose
/// result a guard will test.
inline constexpr const char *askersName = "mpilint_askers";

} // namespace mpilint

// Instrumented code refers to these weakly, so it links and runs without the runtime.
#pragma GCC visibility push(default)
extern "C" {
/// A guard is about to go that way, because of that comparison.
void mpilint_guard(mpilint::GuardState *guard, mpilint::OpenJoins *open, std::uint32_t way,
                   mpilint::ComparisonId comparison, std::int64_t left, std::int64_t right);
/// Closes the guards of that join, and all that were opened after them.
void mpilint_join(mpilint::OpenJoins *open, std::uint32_t join);
/// On entry to a function that catches exceptions, so that `everyJoin` closes its callees' guards.
void mpilint_mark(mpilint::OpenJoins *open);

/// Around a call whose result a guard tests. In between, the callee may answer with the comparison
/// that gave its result. A getter that only passes an answer on fetches it with null `askers`.
void mpilint_ask(std::uint32_t *askers);
void mpilint_answer(const void *function, mpilint::ComparisonId comparison, std::int64_t left,
                    std::int64_t right);
void mpilint_fetch(std::uint32_t *askers, const void *callee, mpilint::Compared *answer);

/// A value whose test decides the colour of the MPI_Comm_split to come.
void mpilint_colour_test(std::int64_t value);
/// Just before an MPI_Comm_split whose colour depends on no tests but those.
void mpilint_colour_known();
}
#pragma GCC visibility pop
