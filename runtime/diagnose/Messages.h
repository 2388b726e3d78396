// The messages that have been sent and not received, from the counts on both sides.
#pragma once

#include "runtime/diagnose/Snapshot.h"

namespace mpilint {

struct Unreceived {
  int sender = 0;
  record::TrafficRecord::Key key; ///< Its peer is the receiver.
  Address sentAt = 0;

  bool isExact() const { return key.communicator != record::TrafficRecord::bucketed; }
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
  void compare(int sender, std::span<const record::TrafficRecord> out,
               std::span<const record::TrafficRecord> in);

  std::vector<Unreceived> unreceived_; ///< By receiver, then sender.
};

} // namespace mpilint
