// Plans the messages of a reduction. It needs no mpi.h.
//
// A reduction is a matrix with a row per rank and a column per element. Partial results would fix a
// bracketing that depends on placement, so ranks transpose the matrix instead: level by level, each
// holds more rows of fewer columns, until it has whole columns to combine. The results go back down
// the same way. A rank never holds much more than one row's worth, plus one column.
#pragma once

#include "runtime/reductions/Tree.h"

#include <mpilint/Calls.h>

namespace mpilint::reductions {

/// A communicator as one member sees it.
struct Layout {
  Layout(Lineup local, Lineup remote, int rank);

  bool isInter() const { return remote.size() != 0; }

  Lineup local;
  Lineup remote;
  int rank;
  std::vector<Level> levels;
};

/// What is to be reduced, and who gets the result.
struct ReductionShape {
  /// The `root` of an intercommunicator's `MPI_ROOT`.
  static constexpr int rootHere = -1;

  bool isScan() const { return family == Family::Scan || family == Family::Exscan; }

  Family family = Family::Allreduce;
  std::int64_t count = 0; ///< Of each contribution.
  std::int64_t elementSize = 0;
  std::int64_t grain = 1; ///< No fewer elements are combined at once, if there are that many.
  int root = 0;
  std::vector<std::int64_t> offsets = {}; ///< Where each rank's part of a scattered result starts.
};

/// One message: a block of the matrix that this rank holds.
struct Transfer {
  int worldRank;
  Range rows;
  Range columns;
};

/// Replaces the matrix that this rank holds by another, and perhaps combines that one's rows.
struct RouteStage {
  enum class Then : std::uint8_t { Nothing, Fold, Scan, Exscan };

  std::int64_t rowCount = 0;
  Range columns;
  Range sends;    ///< In `Route::sends`; blocks of the old matrix.
  Range receives; ///< In `Route::receives`; blocks of the new one.
  /// What this rank hands to itself.
  Transfer keptFrom{};
  std::int64_t keptToRow = 0;
  Then then = Then::Nothing;
  std::span<const int> rowOfRank; ///< The order in which to combine.
};

/// The steps for some columns. A rank that contributes starts with its own row. One that gets a
/// result ends with one row.
struct Route {
  void plan(const Layout &layout, const ReductionShape &problem, Range columns);

  std::vector<RouteStage> steps;
  std::vector<Transfer> sends;
  std::vector<Transfer> receives;
};

/// How many columns to plan at once. It bounds the memory, and keeps the work in cache.
std::int64_t segmentLength(const Layout &layout, const ReductionShape &problem);

} // namespace mpilint::reductions
