// Counts messages by peer, communicator and tag, so that a proof knows what is still on its way.
#pragma once

#include "runtime/agree/Hash.h"
#include "runtime/record/Recorder.h"

#include <mpi.h>

namespace mpilint {

/// One side of a point-to-point call, as the program passed it.
struct Envelope {
  RecordedCommunicator *recorded = nullptr;
  MPI_Comm comm = MPI_COMM_NULL;
  int rank = MPI_PROC_NULL;
  int tag = 0;
  MPI_Count count = 0;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  record::Direction direction = record::Direction::Other;
};

namespace detail {
inline constexpr int trafficSlotBits = 14;
/// An open-addressed index of the record's counts, at most half full.
inline constinit std::array<std::atomic<record::TrafficRecord *>, 1 << trafficSlotBits>
    trafficSlots{};

/// The slot that holds the key, or the free one that it would take.
inline std::atomic<record::TrafficRecord *> &trafficSlot(const record::TrafficRecord::Key &key) {
  const std::uint64_t peerAndTag =
      std::uint64_t{std::uint32_t(key.peer)} << 32 | std::uint32_t(key.tag);
  for (std::size_t place = mix(peerAndTag, key.communicator);; ++place) {
    auto &slot = trafficSlots[place % trafficSlots.size()];
    const record::TrafficRecord *counts = slot.load(std::memory_order_acquire);
    if (counts == nullptr || counts->key == key)
      return slot;
  }
}

record::TrafficRecord &addTraffic(record::TrafficRecord::Key key);
} // namespace detail

/// For when a message escapes the counts: no proof will rest on this rank's messages.
void giveUpCounting();

/// `peer` is a world rank, or `anyPeer` for none.
inline void countMessage(record::Direction direction, CommunicatorId communicator, int peer,
                         int tag) {
  if (peer < 0)
    return;
  const record::TrafficRecord::Key key{peer, tag, communicator};
  record::TrafficRecord *counts = detail::trafficSlot(key).load(std::memory_order_acquire);
  // Another thread may have taken the free slot since.
  if (counts == nullptr || counts->key != key) [[unlikely]]
    counts = &detail::addTraffic(key);
  const bool sends = direction == record::Direction::Send;
  if (sends && counts->sentAt == 0) [[unlikely]]
    counts->sentAt = thisThread().current.returnAddress;
  std::uint32_t &count = sends ? counts->sent : counts->received;
  if (placement.threadMultiple)
    record::shared(count).fetch_add(1, std::memory_order_relaxed);
  else
    ++count;
}

inline void countSent(const Envelope &send) {
  countMessage(record::Direction::Send, send.recorded->id(),
               send.recorded->worldRankOfPeer(send.rank), send.tag);
}

inline void countReceived(const RecordedCommunicator &recorded, const MPI_Status &status) {
  countMessage(record::Direction::Receive, recorded.id(),
               recorded.worldRankOfPeer(status.MPI_SOURCE), status.MPI_TAG);
}

} // namespace mpilint
