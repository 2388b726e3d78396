// What threads are doing, in words, and grouped so that many ranks read as few.
#pragma once

#include "runtime/diagnose/Scene.h"
#include "runtime/diagnose/Waits.h"

namespace mpilint {

/// Such as "MPI_Irecv(from rank 1, tag 9, 128 bytes) on MPI_COMM_WORLD".
std::string describeRequest(Scene &scene, const record::RequestRecord &request);

/// "rank 3 on node17", or just the rank if its host is not known.
std::string rankAndHost(const Snapshot &snapshot, int rank);

/// " at file:line", or nothing.
std::string atPlace(const StackFrame &place);

/// Such as "3 s" or "12 min".
std::string durationText(std::uint32_t milliseconds);

/// Threads in the same call at the same place.
struct ThreadGroup {
  struct Member {
    const RankSnapshot *rank;
    const ThreadSnapshot *thread;
  };

  Party party;
  std::vector<Member> members; ///< By ascending rank.
  RankSet awaited;
};

/// All live threads of all ranks, the smallest groups first.
std::vector<ThreadGroup> groupThreads(Scene &scene, const Waits &waits);

} // namespace mpilint
