// This rank's open locks and epochs, each with an entry in the record.
#pragma once

#include "runtime/agreement/Communicator.h"
#include "runtime/waiting/RequestTable.h"

namespace mpilint::usage {

enum class EpochKind : std::uint8_t {
  Lock,
  Access,   ///< From MPI_Win_start.
  Exposure, ///< From MPI_Win_post.
  Unfenced, ///< One-sided calls outside the others, which a fence must follow.
};

class Epochs : public Part<Epochs> {
public:
  /// For the thread's current call. `peer` is a world rank, or `anyPeer`.
  RequestRecord &open(Communicator &window, EpochKind kind, int peer, int tag, PathId path);
  /// Closes those of that kind with that peer, or with `anyPeer` all of them.
  void close(Communicator &window, EpochKind kind, int peer = anyPeer);
  std::vector<int> peersOf(const Communicator &window, EpochKind kind);

  bool anyOpen() const { return !open_.empty(); }

private:
  using Open = std::multimap<std::tuple<CommunicatorId, EpochKind, int>, TrackedRequest *>;

  std::pair<Open::iterator, Open::iterator> find(const Communicator &window, EpochKind kind,
                                                 int peer);

  std::mutex mutex_;
  Open open_;
};

} // namespace mpilint::usage
