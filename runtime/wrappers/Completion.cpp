#include "runtime/wrappers/Completion.h"

#include "runtime/agreement/PendingDuplicates.h"
#include "runtime/failures/ErrorHandlers.h"
#include "runtime/library/MutedErrors.h"
#include "runtime/usage/PendingBuffers.h"
#include "runtime/waiting/WaitLoop.h"
#include "runtime/waiting/WaitRecord.h"
#include "runtime/wrappers/DigestedCalls.h"

namespace mpilint::wrappers {

Completion::Completion(Shape shape, std::span<MPI_Request> requests)
    : shape_(shape), requests_(requests), handles_(requests.size()) {
  std::ranges::copy(requests, handles_.data());
  if (PendingDuplicates::any()) [[unlikely]]
    PendingDuplicates::get().forget(requests);
}

void Completion::watch() {
  // A wait for any request shows by lasting that none is done.
  bool mayWatch = shape_ <= All;
  if (!mayWatch && !reductionsPending())
    return;
  Scratch<MPI_Request> list(requests_.size());
  MPI_Request *next = list.data();
  MPI_Request *end = next;
  for (const MPI_Request handle : handles()) {
    if (handle == MPI_REQUEST_NULL)
      continue;
    const TrackedRequest *entry = requestTable().find(handle, before_);
    // A generalised request may advance only in a wait or test, and counts how often it is asked.
    // Those of files are such requests too.
    mayWatch &= entry != nullptr &&
                (entry->record->direction != Direction::Collective ||
                 !callInfo(entry->record->call).has(Role::File)) &&
                callInfo(entry->record->call).family != Family::OneSided;
    if (entry == nullptr || entry->record->state != RequestState::Inactive)
      *end++ = handle;
  }

  const MutedErrors muted;
  const auto getStatus = PMPI(Request_get_status);
  const auto wouldReturn = [&] {
    for (MPI_Request *request = next; request != end; ++request) {
      int done = 0;
      if (getStatus(*request, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS ||
          (done != 0 && shape_ > All))
        return true;
      if (done == 0 && shape_ <= All)
        return false;
      next += done != 0 ? 1 : 0;
    }
    return next == end;
  };
  WaitRecord record;
  for (WaitLoop loop(need(), true); (mayWatch || reductionsPending()) && !wouldReturn();) {
    if (!loop.pause())
      continue;
    // The library may end a wait at the first request that fails.
    if (!refreshRequests(handles()))
      return;
    record.describe(thisThread(), handles());
  }
}

inline bool Completion::finishOne(int index, const MPI_Status *status) {
  if (static_cast<std::size_t>(index) >= requests_.size() || handles()[index] == MPI_REQUEST_NULL)
    return false;
  bool wasActive = true;
  requestTable().settle(handles()[index], &requests_[index], before_, [&](TrackedRequest &entry) {
    if (entry.record->state == RequestState::Active)
      entry.countReceived(status);
    entry.record->cancelled = 0;
    wasActive =
        std::exchange(entry.record->state, RequestState::Inactive) != RequestState::Inactive;
    return !entry.persistent || requests_[index] == MPI_REQUEST_NULL;
  });
  if (PendingBuffers::exists()) [[unlikely]]
    PendingBuffers::get().complete(handles()[index]);
  return wasActive;
}

[[gnu::flatten]] bool Completion::finish(int result, int completed, const int *indices,
                                         const MPI_Status *statuses) {
  if (result != MPI_SUCCESS) [[unlikely]]
    return finishAfterError(result, completed, indices, statuses), true;
  bool anyWasActive = false;
  // Backwards, since the table finds the newest of the requests that share a handle first.
  for (int i = countCompleted(completed); i-- > 0;)
    anyWasActive |=
        finishOne(shape_ <= All ? i : indices[i], statuses != nullptr ? &statuses[i] : nullptr);
  return anyWasActive;
}

void Completion::digest(int completed, const int *indices, const MPI_Status *statuses,
                        Caller caller) {
  const PathId path = capturePath(caller);
  for (int i = 0; i < countCompleted(completed); ++i)
    if (const int index = shape_ <= All ? i : indices[i];
        index >= 0 && handles()[index] != MPI_REQUEST_NULL)
      digestCompletion(requestTable().find(handles()[index], before_),
                       statuses != nullptr ? &statuses[i] : nullptr,
                       shape_ <= All ? std::nullopt : std::optional(index), path);
}

void Completion::finishAfterError(int result, int completed, const int *indices,
                                  const MPI_Status *statuses) {
  // What a failed receive consumed is not known.
  giveUpCounting();
  const int count = std::ssize(requests_);
  if (threadState.deferredError == 0) {
    for (int i = 0; i < count; ++i)
      if (requests_[i] == MPI_REQUEST_NULL)
        finishOne(i, nullptr);
    return;
  }
  int errorClass = MPI_SUCCESS;
  PMPI(Error_class)(result, &errorClass);
  const bool hasMany = shape_ == All || shape_ == Some;
  const bool inStatuses = hasMany && errorClass == MPI_ERR_IN_STATUS && statuses != nullptr;
  const int reported = !hasMany ? 1 : !inStatuses ? 0 : shape_ == All ? count : completed;
  int cause = MPI_SUCCESS;
  for (int i = 0; i < reported; ++i) {
    const int index = shape_ <= All ? i : indices[i];
    const int error = inStatuses ? statuses[i].MPI_ERROR : result;
    if (index < 0 || index >= count || error == MPI_ERR_PENDING)
      continue;
    if (error == MPI_SUCCESS) {
      finishOne(index, nullptr);
    } else if (TrackedRequest *entry = requestTable().find(handles()[index], before_)) {
      entry->record->state = RequestState::Failed;
      entry->record->position = shape_ == One ? -1 : index;
      cause = error;
    }
  }
  failWithDeferredError(cause);
}

} // namespace mpilint::wrappers
