// Puts into the record what a long wait is for. None of this runs in a short one.
#pragma once

#include "runtime/intercept/RequestTable.h"

#include <span>

namespace mpilint {

class Stall {
public:
  Stall() = default;
  ~Stall() {
    if (own_ != nullptr) [[unlikely]]
      requestTable->drop(*own_);
  }
  Stall(const Stall &) = delete;
  Stall &operator=(const Stall &) = delete;

  /// For a blocking call or a probe, whose request the program never sees.
  void describe(const Envelope &message, record::RequestState state = record::RequestState::Active);

  /// For a wait or a test.
  void describe(std::span<const MPI_Request> requests);

private:
  bool described_ = false;
  TrackedRequest *own_ = nullptr;
};

void countByStatus(const TrackedRequest &entry, const MPI_Status &status);

/// Counts a request that has completed, if it is a receive.
inline void countCompleted(const TrackedRequest &entry, const MPI_Status &status) {
  const record::RequestRecord &request = *entry.record;
  if (request.direction != record::Direction::Receive ||
      request.state != record::RequestState::Active)
    return;
  if (request.peer != record::anyPeer && request.tag != record::anyTag && request.cancelled == 0)
    countMessage(request.direction, request.communicator, request.peer, request.tag);
  else
    countByStatus(entry, status);
}

/// Call it after a test or probe that found nothing, inside its scope. Gives a Stall to describe
/// now and then, if the thread does nothing but poll.
Stall *notePollSlowly();
inline Stall *noteFailedPoll() {
  constexpr std::uint32_t pollsPerLook = 32;
  return ++threadState.failedPolls % pollsPerLook == 0 ? notePollSlowly() : nullptr;
}

} // namespace mpilint
