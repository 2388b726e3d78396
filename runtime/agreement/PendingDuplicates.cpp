#include "runtime/agreement/PendingDuplicates.h"

#include "runtime/base/Clock.h"
#include "runtime/library/MutedErrors.h"

namespace mpilint::agreement {

void PendingDuplicates::add(CommunicatorId parent, MPI_Request request) {
  const std::lock_guard lock(mutex_);
  pending_.emplace_back(parent, request);
  any_ = true;
}

void PendingDuplicates::forget(std::span<const MPI_Request> requests) {
  const std::lock_guard lock(mutex_);
  std::erase_if(pending_, [&](const auto &entry) {
    return std::ranges::find(requests, entry.second) != requests.end();
  });
  any_ = !pending_.empty();
}

void PendingDuplicates::await(CommunicatorId parent) {
  const MutedErrors muted;
  // A library may hold one back for a duplicate of another communicator, which may never end.
  const auto deadline = Clock::now() + 2s;
  for (bool waits = true; waits; std::this_thread::yield()) {
    const std::lock_guard lock(mutex_);
    std::erase_if(pending_, [&](const auto &entry) {
      int done = 0;
      return entry.first == parent &&
             (PMPI(Request_get_status)(entry.second, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS ||
              done != 0 || Clock::now() > deadline);
    });
    any_ = !pending_.empty();
    waits = std::ranges::any_of(pending_, [&](const auto &entry) { return entry.first == parent; });
  }
}

} // namespace mpilint::agreement
