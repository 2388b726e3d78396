// Waits, tests and the other calls on requests.
#include "runtime/agreement/PendingDuplicates.h"
#include "runtime/failures/ErrorHandlers.h"
#include "runtime/reductions/Engine.h"
#include "runtime/usage/PendingBuffers.h"
#include "runtime/usage/ThreadLevel.h"
#include "runtime/waiting/LibraryWait.h"
#include "runtime/waiting/PendingReductions.h"
#include "runtime/waiting/Polling.h"
#include "runtime/wrappers/Completion.h"
#include "runtime/wrappers/DigestedCalls.h"
#include "runtime/wrappers/ThoroughMessages.h"
#include "runtime/wrappers/Wrap.h"

namespace mpilint::wrappers {
namespace {

template <class Invoked> std::span<MPI_Request> requestsOf(const Invoked &invoked) {
  int count = 1;
  MPI_Request *requests = nullptr;
  invoked.template read<Role::RequestCount>(count);
  invoked.template read<Role::Request>(requests) || invoked.template read<Role::Requests>(requests);
  return {requests, static_cast<std::size_t>(requests != nullptr ? std::max(count, 0) : 0)};
}

/// Libraries treat the errors of several requests in another way when statuses are ignored. So we
/// ask for them only to count a wildcard's message, or where an error is fatal anyway.
bool wantsStatuses() {
  return requestTable().needsStatuses.load(std::memory_order_relaxed) ||
         !errorHandlers().programHandlesErrors.load(std::memory_order_relaxed);
}

void notePollFor(std::span<const MPI_Request> handles) {
  if (WaitRecord *record = noteFailedPoll()) {
    if (threadState.pollsToDescribe == 0)
      refreshRequests(handles);
    record->describe(thisThread(), handles);
  }
}

template <class Invoked> int complete(const Invoked &invoked) {
  using enum Role;
  constexpr const CallInfo &info = Invoked::info;
  constexpr Completion::Shape shape = info.has(Request)         ? Completion::One
                                      : info.has(VaryingResult) ? Completion::Some
                                      : info.has(Index)         ? Completion::Any
                                                                : Completion::All;
  constexpr Role statusRole = info.has(Status) ? Status : Statuses;
  const std::span<MPI_Request> requests = requestsOf(invoked);
  const int always = 1;
  const int *completed = &always;
  const int *indices = &always;
  invoked.template read<Flag>(completed) || invoked.template read<VaryingResult>(completed);
  invoked.template read<Index>(indices);
  MPI_Status *statuses = invoked.template get<statusRole>();
  const bool ignores = statuses == (info.has(Status) ? MPI_STATUS_IGNORE : MPI_STATUSES_IGNORE);
  if (requests.empty() || completed == nullptr || indices == nullptr ||
      (statuses == nullptr && !ignores))
    return invoked.callNative();

  Completion completion(shape, requests);
  Scratch<MPI_Status> own(ignores && info.has(Statuses) ? requests.size() : 0);
  if (ignores)
    statuses = info.has(Status) || wantsStatuses() ? own.data() : nullptr;
  const Invoked call = statuses != nullptr ? invoked.template with<statusRole>(statuses) : invoked;
  int result = MPI_SUCCESS;
  if constexpr (info.family == Family::Wait) {
    completion.watch();
    const LibraryWait wait(completion.handles(), completion.need());
    result = call.callNative();
  } else {
    result = call.callNative();
    if (result == MPI_SUCCESS && *completed == 0) {
      notePollFor(completion.handles());
      return result;
    }
  }
  if (DigestLog::exists() && result == MPI_SUCCESS) [[unlikely]]
    completion.digest(*completed, indices, statuses, invoked.caller);
  // A loop that polls may go on testing the requests that it has finished.
  if (completion.finish(result, *completed, indices, statuses) && info.family == Family::Test)
    ++thisThread().calls;
  return result;
}

template <class Invoked> [[gnu::noinline]] int onCompletion(const Invoked &invoked) {
  if (!isFollowing())
    return invoked.callNative();
  checkThreadLevel(Invoked::call, invoked.caller);
  constexpr bool waits = Invoked::info.family == Family::Wait;
  const CallScope scope(Invoked::call, invoked.caller, waits);
  progressReductions();
  const int result = complete(invoked);
  if (threadState.deferredError != 0) [[unlikely]]
    failWithDeferredError();
  return result;
}

/// The program may use a buffer once it knows that the request is complete.
void noteComplete(MPI_Request handle, Caller caller) {
  TrackedRequest *entry = requestTable().find(handle, requestTable().now());
  if (MPI_Status status; entry != nullptr && entry->digested) {
    int isComplete = 0;
    PMPI(Request_get_status)(handle, &isComplete, &status);
    digestCompletion(entry, &status, std::nullopt, capturePath(caller));
  }
  if (entry != nullptr && entry->record->state == RequestState::Active) {
    refreshRequest(handle);
    ++thisThread().calls;
  }
  if (PendingBuffers::exists())
    PendingBuffers::get().complete(handle);
}

template <class Invoked> int onGetStatus(const Invoked &invoked) {
  if (!isFollowing())
    return invoked.callNative();
  using enum Role;
  const CallScope scope(Invoked::call, invoked.caller, false);
  progressReductions();
  const int result = invoked.callNative();
  if (threadState.deferredError != 0) [[unlikely]]
    failWithDeferredError();
  if (result != MPI_SUCCESS)
    return result;
  std::span<const MPI_Request> handles;
  if constexpr (Invoked::template has<RequestCount>)
    handles = {invoked.template get<Other>(), std::size_t(invoked.template get<RequestCount>())};
  else
    handles = {&std::get<0>(invoked.arguments), 1};
  const int *completed = nullptr;
  const int *indices = nullptr;
  invoked.template read<Flag>(completed) || invoked.template read<VaryingResult>(completed);
  if (*completed == 0)
    return notePollFor(handles), result;
  const int count = !invoked.template read<Index>(indices) ? std::ssize(handles)
                    : Invoked::template has<VaryingResult> ? *completed
                                                           : 1;
  for (int i = 0; i < count; ++i)
    if (const std::size_t index = indices != nullptr ? indices[i] : i; index < handles.size())
      noteComplete(handles[index], invoked.caller);
  return result;
}

template <class Invoked> [[gnu::noinline]] int onStart(const Invoked &invoked) {
  if (!isFollowing())
    return invoked.callNative();
  checkThreadLevel(Invoked::call, invoked.caller);
  const CallScope scope(Invoked::call, invoked.caller);
  const std::span<MPI_Request> requests = requestsOf(invoked);
  Scratch<MPI_Request> handles(requests.size());
  std::ranges::copy(requests, handles.data());
  const std::uint64_t before = requestTable().now();
  // A collective that works in place may change its data as soon as it starts.
  for (std::size_t i = 0; DigestLog::exists() && i < requests.size(); ++i)
    if (const TrackedRequest *entry = requestTable().find(requests[i], before);
        entry != nullptr && entry->digested)
      digestStart(*entry);
  const int result = invoked.callNative();
  for (std::size_t i = 0; i < requests.size() && result == MPI_SUCCESS; ++i) {
    if (Engine::exists())
      Engine::get().startPersistent(requests[i]);
    TrackedRequest *entry = requestTable().find(handles.data()[i], before);
    if (entry == nullptr)
      continue;
    // Open MPI swaps in a new request while it still needs the old one for a buffered send.
    if (requests[i] != entry->handle) [[unlikely]] {
      TrackedRequest &moved = requestTable().add(&requests[i], *entry->record);
      moved.type = entry->type;
      moved.senders = entry->senders;
      moved.digested = entry->digested;
      moved.persistent = true;
      requestTable().settle(entry->handle, &requests[i], before,
                            [](TrackedRequest &) { return true; });
      entry = &moved;
    }
    RequestRecord &record = *entry->record;
    record.state = RequestState::Active;
    record.waiter = 0;
    entry->isDigested = false;
    if (record.direction == Direction::Send)
      Traffic::get().count(
          sentMessage(entry->key(), record.call, record.startedAt, record.count, entry->type));
    if (PendingBuffers::exists()) [[unlikely]]
      PendingBuffers::get().start(handles.data()[i], requests[i]);
  }
  return result;
}

template <class Invoked> int onFree(const Invoked &invoked) {
  MPI_Request *request = invoked.template get<Role::Request>();
  if (!isFollowing() || request == nullptr || *request == MPI_REQUEST_NULL)
    return invoked.callNative();
  const MPI_Request handle = *request;
  if (Engine::exists())
    Engine::get().freePersistent(handle);
  if (PendingDuplicates::any())
    PendingDuplicates::get().forget({&handle, 1});
  if (PendingBuffers::exists()) {
    warnIfReceiving(handle, invoked.caller);
    PendingBuffers::get().free(handle);
  }
  const std::uint64_t before = requestTable().now();
  const int result = invoked.callNative();
  if (result == MPI_SUCCESS)
    requestTable().settle(handle, request, before, [](TrackedRequest &entry) {
      if (entry.record->direction == Direction::Receive &&
          entry.record->state == RequestState::Active)
        giveUpCounting();
      return true;
    });
  return result;
}

template <class Invoked> int onCancel(const Invoked &invoked) {
  MPI_Request *request = invoked.template get<Role::Request>();
  if (TrackedRequest *entry = isFollowing() && request != nullptr
                                  ? requestTable().find(*request, UINT64_MAX)
                                  : nullptr) {
    requestTable().needsStatuses = true;
    entry->record->cancelled = 1;
    // It has been counted, and may now never arrive.
    if (entry->record->direction == Direction::Send)
      giveUpCounting();
  }
  return invoked.callNative();
}

} // namespace
} // namespace mpilint::wrappers

MPILINT_DEFINE(onCompletion, MPI_Wait, Wait, 2)
MPILINT_DEFINE(onCompletion, MPI_Waitall, Waitall, 3)
MPILINT_DEFINE(onCompletion, MPI_Waitany, Waitany, 4)
MPILINT_DEFINE(onCompletion, MPI_Waitsome, Waitsome, 5)
MPILINT_DEFINE(onCompletion, MPI_Test, Test, 3)
MPILINT_DEFINE(onCompletion, MPI_Testall, Testall, 4)
MPILINT_DEFINE(onCompletion, MPI_Testany, Testany, 5)
MPILINT_DEFINE(onCompletion, MPI_Testsome, Testsome, 5)
MPILINT_DEFINE(onGetStatus, MPI_Request_get_status, Request_get_status, 3)
#if MPILINT_HAS_MPI41
MPILINT_DEFINE(onGetStatus, MPI_Request_get_status_all, Request_get_status_all, 4)
MPILINT_DEFINE(onGetStatus, MPI_Request_get_status_any, Request_get_status_any, 5)
MPILINT_DEFINE(onGetStatus, MPI_Request_get_status_some, Request_get_status_some, 5)
#endif
MPILINT_DEFINE(onStart, MPI_Start, Start, 1)
MPILINT_DEFINE(onStart, MPI_Startall, Startall, 2)
MPILINT_DEFINE(onFree, MPI_Request_free, Request_free, 1)
MPILINT_DEFINE(onCancel, MPI_Cancel, Cancel, 1)
