// What a rank knows of its job: whether the runtime is at work, its options, and where ranks are.
#pragma once

#include "runtime/base/Options.h"
#include "runtime/base/Part.h"
#include "runtime/record/Suppressions.h"

#include <atomic>

namespace mpilint::recorder {

enum class Stage : std::uint8_t {
  BeforeInit,
  Off,      ///< By the options, or after MPI_Finalize. Wrappers pass their calls straight on.
  Reducing, ///< Calls are followed, for the sake of reproducible reductions alone.
  Checking,
};

/// Only `wrappers::Runtime` sets it.
inline constinit std::atomic<Stage> stage = Stage::BeforeInit;

inline bool isFollowing() { return stage.load(std::memory_order_acquire) >= Stage::Reducing; }
inline bool isChecking() { return stage.load(std::memory_order_acquire) == Stage::Checking; }

/// Nodes are numbered in the order of their lowest ranks. Where shared memory cannot be had, each
/// rank is a node of its own.
struct Placement {
  int rank = 0;
  int size = 0;
  int node = 0;
  int nodeCount = 0;
  int localRank = 0;
  bool oversubscribed = false;
  bool threadMultiple = false;
  std::vector<int> nodeOfRank;      ///< By world rank.
  std::vector<int> localRankOfRank; ///< By world rank.
  std::vector<int> localRanks;      ///< This node's world ranks, ascending.
};

struct Job : Part<Job> {
  Job(Options options, Suppressions suppressions)
      : options(std::move(options)), suppressions(std::move(suppressions)) {}

  Placement placement;
  const Options options;
  const Suppressions suppressions;
};

inline const Options &options() { return Job::get().options; }
/// Whether the costly checks are on too.
inline bool isThorough() { return options().check == 2; }
inline const Placement &placement() { return Job::get().placement; }
/// If false, the program's buffers may be a GPU's memory, and only MPI may read them.
bool areBuffersOnHost();
inline bool hasSuppressions(IncidentKind kind) { return Job::get().suppressions.mentions(kind); }

} // namespace mpilint::recorder
