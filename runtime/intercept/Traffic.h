// Counts messages by peer, communicator and tag, so that a proof knows what is still on its way.
#pragma once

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
inline std::atomic<record::TrafficRecord *> *trafficByPeer = nullptr;
record::TrafficRecord &addPeer(int peer);
} // namespace detail

void startTraffic();

/// For when a message escapes the counts: no proof will rest on this rank's messages.
void giveUpCounting();

/// `peer` is a world rank, or `anyPeer` for none.
inline void countMessage(record::Direction direction, CommunicatorId communicator, int peer,
                         int tag) {
  if (peer < 0)
    return;
  record::TrafficRecord *traffic = detail::trafficByPeer[peer].load(std::memory_order_acquire);
  if (traffic == nullptr) [[unlikely]]
    traffic = &detail::addPeer(peer);
  auto &counts = direction == record::Direction::Send ? traffic->sent : traffic->received;
  std::uint32_t &count = counts[record::trafficBucket(communicator, tag)];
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
