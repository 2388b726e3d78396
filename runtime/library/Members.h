// Who belongs to a communicator.
#pragma once

#include "runtime/library/Mpi.h"
#include <optional>
#include <vector>

namespace mpilint::library {

struct Members {
  /// In rank order. An intercommunicator lists both groups, in an order that both agree on.
  std::vector<int> worldRanks;
  int groupBegin = 0; ///< Where this process's group starts in `worldRanks`.
  int groupSize = 0;
  int rank = 0;      ///< In its group.
  int peerBegin = 0; ///< Where the group that ranks in arguments refer to starts.
  int peerCount = 0;

  int size() const { return static_cast<int>(worldRanks.size()); }
  int self() const { return groupBegin + rank; }
  bool isInter() const { return groupBegin != peerBegin; }
};

/// Collective over a new communicator. Gives nothing if it reaches outside MPI_COMM_WORLD.
/// `withinWorld` says that it is known not to.
std::optional<Members> findMembers(MPI_Comm comm, bool withinWorld);

int rankIn(MPI_Comm comm);
Members worldMembers();
Members selfMembers();

/// MPI_UNDEFINED stands for a process of another job.
std::vector<int> worldRanksOf(MPI_Group group);

/// Open MPI searches the whole world for each rank that it translates, so a larger group is
/// sampled, or its members are asked.
inline constexpr int mostToTranslate = 32;

struct GroupSample {
  int size = 0;
  int rank = MPI_UNDEFINED;    ///< This process's.
  std::vector<int> worldRanks; ///< Of evenly spaced members, from the first to the last.
};

GroupSample sampleGroup(MPI_Group group, int most = mostToTranslate);

/// A communicator's process topology, in the order of a neighbourhood collective's blocks.
struct Neighbors {
  std::vector<int> sources; ///< May hold MPI_PROC_NULL.
  std::vector<int> destinations;
};

/// Gives nothing if the communicator has no topology.
std::optional<Neighbors> findNeighbors(MPI_Comm comm);

} // namespace mpilint::library
