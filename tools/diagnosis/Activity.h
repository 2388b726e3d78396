// What threads are doing, in words, and grouped so that many ranks read as few.
#pragma once

#include "runtime/record/CallText.h"
#include "runtime/snapshot/Waits.h"
#include "tools/diagnosis/SymbolizedSnapshot.h"

namespace mpilint::diagnosis {

/// Such as "MPI_Irecv(from rank 1, tag 9, 128 bytes) on MPI_COMM_WORLD".
std::string describeRequest(SymbolizedSnapshot &places, const RequestRecord &request);

/// Such as "MPI_Send(to rank 1, tag 9) on MPI_COMM_WORLD".
std::string describeMessages(SymbolizedSnapshot &places, Call call, const TrafficRecord::Key &key,
                             Direction direction = Direction::Send);

/// "rank 3 on node17", or just the rank if its host is not known.
std::string rankAndHost(const Snapshot &snapshot, int rank);

/// " at file:line", or nothing.
std::string atPlace(const StackFrame &place);

/// Threads in the same call at the same place.
struct ThreadGroup {
  struct Member {
    const RankSnapshot *rank;
    const ThreadSnapshot *thread;
  };

  Party party;
  std::vector<Member> members; ///< By ascending rank.
  RankSet awaited;

  bool holds(const ThreadSnapshot *thread) const {
    return std::ranges::find(members, thread, &Member::thread) != members.end();
  }
};

/// All live threads of all ranks, the smallest groups first.
std::vector<ThreadGroup> groupThreads(SymbolizedSnapshot &places, const Waits &waits);

} // namespace mpilint::diagnosis
