// One side of a point-to-point call, in the record's terms.
#pragma once

#include "runtime/library/Datatypes.h"
#include "runtime/recorder/RecordedCommunicator.h"
#include "runtime/recorder/Traffic.h"

namespace mpilint::waiting {

/// It refers to no handle, since another thread may free the communicator or the type meanwhile.
struct Envelope {
  CommunicatorId communicator = 0;
  std::int64_t count = 0;
  int peer = anyPeer; ///< A world rank.
  int tag = 0;
  TypeFacts type{};
  Direction direction = Direction::Other;         ///< `Other` if it has no peer.
  std::shared_ptr<const RecordedGroup> senders{}; ///< Only if any of them will do.

  bool isWildcard() const { return senders != nullptr || tag == anyTag; }

  /// The key of the message that a receive has taken. The status is read only for a wildcard.
  TrafficRecord::Key keyOf(const MPI_Status *status) const {
    return {senders ? senders->worldRankOf(status->MPI_SOURCE) : peer,
            tag == anyTag ? status->MPI_TAG : tag, communicator};
  }
};

[[gnu::always_inline]] inline CountedMessage sentMessage(TrafficRecord::Key key, Call call,
                                                         Site site, std::int64_t count,
                                                         const TypeFacts &type) {
  return {key, Direction::Send, call, site, type.fingerprint, type.element, count * type.size};
}

/// `status` may be null.
[[gnu::always_inline]] inline CountedMessage receivedMessage(TrafficRecord::Key key, Call call,
                                                             Site site, const MPI_Status *status,
                                                             const TypeFacts &type) {
  const std::int64_t bytes = status != nullptr ? receivedBytes(*status) : 0;
  // A message may end within an element of a struct, and that part has no fingerprint.
  const bool isKnown =
      status != nullptr && type.fingerprint != anyFingerprint &&
      (type.element != TypeCode::Derived || type.size == 0 || bytes % type.size == 0);
  return {key,          Direction::Receive, call, site, isKnown ? type.fingerprint : anyFingerprint,
          type.element, isKnown ? bytes : 1};
}

} // namespace mpilint::waiting
