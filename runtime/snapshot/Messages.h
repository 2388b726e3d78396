// The messages that have been sent and not received, from the counts on both sides.
#pragma once

#include "runtime/snapshot/Snapshot.h"

namespace mpilint::snapshot {

struct Unreceived {
  int sender = 0;
  TrafficRecord::Key key; ///< Its peer is the receiver.
  Address sentAt = 0;
  std::int32_t count = 0; ///< Above 0 if it is known.

  bool isExact() const { return !key.isBucket(); }
  /// Whether it could have that communicator and tag, which may be `anyTag`.
  bool mayHave(CommunicatorId communicator, int tag) const;
};

class Messages {
public:
  explicit Messages(const Snapshot &snapshot);

  /// From one sender, or from `anyPeer`.
  std::span<const Unreceived> to(int receiver, int sender) const;
  std::span<const Unreceived> all() const { return unreceived_; }

private:
  void compare(int sender, std::span<const TrafficRecord> out, std::span<const TrafficRecord> in);

  std::vector<Unreceived> unreceived_; ///< By receiver, then sender.
};

} // namespace mpilint::snapshot
