// One side of a point-to-point call, in the record's terms.
#pragma once

#include "runtime/library/Mpi.h"
#include "runtime/recorder/RecordedCommunicator.h"
#include "runtime/recorder/Traffic.h"

namespace mpilint::waiting {

/// It refers to no handle, since another thread may free the communicator or the type meanwhile.
struct Envelope {
  CommunicatorId communicator = 0;
  std::int64_t count = 0;
  int peer = anyPeer; ///< A world rank.
  int tag = 0;
  int elementSize = 0;
  Direction direction = Direction::Other;         ///< `Other` if it has no peer.
  std::shared_ptr<const RecordedGroup> senders{}; ///< Only if any of them will do.

  bool isWildcard() const { return senders != nullptr || tag == anyTag; }

  void countSent() const { Traffic::get().count(Direction::Send, communicator, peer, tag); }
  /// The status is read only for a wildcard.
  void countReceived(const MPI_Status *status) const {
    Traffic::get().count(Direction::Receive, communicator,
                         senders ? senders->worldRankOf(status->MPI_SOURCE) : peer,
                         tag == anyTag ? status->MPI_TAG : tag);
  }
};

} // namespace mpilint::waiting
