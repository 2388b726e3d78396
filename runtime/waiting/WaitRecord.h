// Puts into the record what a long wait is for. None of this runs in a short one.
#pragma once

#include "runtime/waiting/RequestTable.h"

#include <span>

namespace mpilint::waiting {

class WaitRecord {
public:
  WaitRecord() = default;
  ~WaitRecord() {
    if (own_[0] != nullptr) [[unlikely]]
      clear();
  }
  WaitRecord(const WaitRecord &) = delete;
  WaitRecord &operator=(const WaitRecord &) = delete;

  /// For a blocking call or a probe, which has no request. It takes one envelope, or two. That of
  /// a one-sided call picks the open locks or epochs that it waits for.
  void describe(ThreadRecord &thread, std::span<const Envelope> messages,
                RequestState state = RequestState::Active);

  /// For a wait or a test. With `only`, the other requests are left out.
  void describe(ThreadRecord &thread, std::span<const MPI_Request> requests,
                std::optional<Direction> only = std::nullopt);

  void clear();

private:
  void unmarkRequests(const ThreadRecord &thread);
  RequestRecord &ownRecord(std::size_t index);

  bool described_ = false;
  std::array<TrackedRequest *, 2> own_{};
};

/// Asks MPI which requests are complete, which leaves them for the program to finish. The calling
/// thread waits for those given. False if one of them has failed.
bool refreshRequests(std::span<const MPI_Request> awaited);
/// The same for just one.
bool refreshRequest(MPI_Request handle);

} // namespace mpilint::waiting
