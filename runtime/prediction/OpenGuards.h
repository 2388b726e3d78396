// The guards that the calling thread is under, and those that it has passed since its last
// collective. Instrumented code keeps them, through <mpilint/Guards.h>.
#pragma once

#include "runtime/record/Observations.h"

#include <atomic>

namespace mpilint::prediction {

struct Evaluation {
  GuardId guard = 0;
  std::uint16_t join = 0;
  std::uint8_t way = 0;
  bool hasSlept = false;
  Compared compared;
  GuardState *state = nullptr;        ///< Only while it is open.
  Observation *observation = nullptr; ///< Where it was last counted.
  std::uint64_t round = 0;            ///< Of a loop: its earlier evaluations since it was opened.
};

struct GuardThread {
  static constexpr unsigned capacity = 512;

  unsigned depth = 0;
  std::array<Evaluation, capacity> open;
  unsigned passedCount = 0;
  std::array<Evaluation, capacity> passed;

  std::uint32_t *askers = nullptr; ///< Set while this thread counts among them.
  unsigned answers = 0;
  const void *answerer = nullptr;
  Compared answer;

  /// Since its last MPI_Comm_split.
  std::vector<std::int64_t> colourTests;
  bool isColourKnown = false;
};

/// Null in a thread that has run no code built with `--predict`.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local GuardThread *guardThread;

/// Keeps a guard awake for good, now that it has been open at a collective.
void keepAwake(Evaluation &open);

/// At each collective of all ranks. Now and then it wakes the guards that sleep.
void beginInterval();

} // namespace mpilint::prediction
