// Waits, tests and the other calls on requests. A wait becomes its test in a patient loop.
#include "runtime/intercept/ErrorHandlers.h"
#include "runtime/intercept/Lifetime.h"
#include "runtime/intercept/Stall.h"
#include "runtime/intercept/Wrap.h"
#include "runtime/options/Options.h"
#include "runtime/record/Channel.h"
#include "runtime/record/Patience.h"
#include "runtime/reduce/Reduce.h"

namespace mpilint {
namespace {

using record::Direction;
using record::Need;
using record::RequestState;

/// Uninitialised, and on the stack unless it is long.
template <class T> class Scratch {
public:
  explicit Scratch(int count) {
    if (count > std::ssize(few_)) [[unlikely]]
      many_ = std::make_unique_for_overwrite<T[]>(count);
  }
  T *data() { return many_ ? many_.get() : few_.data(); }

private:
  std::array<T, 64> few_;
  std::unique_ptr<T[]> many_;
};

enum class Shape : std::uint8_t { One, All, Any, Some };

/// One call that may complete requests, in the terms of the most general of them.
template <Shape TheShape> class Completion {
public:
  Completion(int count, MPI_Request *requests, MPI_Status *statuses, bool ignoresStatuses)
      : count_(count), requests_(requests), handles_(count),
        ownStatuses_(ignoresStatuses && hasManyStatuses ? count : 0),
        statuses_(ignoresStatuses ? ownStatuses_.data() : statuses) {
    std::copy_n(requests, count, handles_.data());
  }

  /// `flag` is the count of completed requests for `Shape::Some`.
  int test(int *flag, int *indices) {
    if constexpr (TheShape == Shape::One)
      return PMPI_Test(requests_, flag, statuses_);
    else if constexpr (TheShape == Shape::All)
      return PMPI_Testall(count_, requests_, flag, statuses_);
    else if constexpr (TheShape == Shape::Any)
      return PMPI_Testany(count_, requests_, indices, flag, statuses_);
    else
      return PMPI_Testsome(count_, requests_, flag, indices, statuses_);
  }

  int wait(int *flag, int *indices) {
    if (TheShape == Shape::All && completeSoon()) {
      *flag = 1;
      return PMPI_Waitall(count_, requests_, statuses_);
    }
    int result = test(flag, indices);
    if (result != MPI_SUCCESS || *flag != 0)
      return result;
    // A test of many requests drives progress only once, which would starve it.
    const int idleTurns = count_ / 64;
    Stall stall;
    Patience patience(TheShape <= Shape::All ? Need::AllRequests : Need::AnyRequest, true);
    do {
      if (patience.pause())
        stall.describe(handles());
      for (int turn = 0; turn < idleTurns && TheShape == Shape::All; ++turn)
        record::driveProgress();
      result = test(flag, indices);
    } while (result == MPI_SUCCESS && *flag == 0);
    return result;
  }

  void finish(int result, int flag, const int *indices) {
    if (result != MPI_SUCCESS) [[unlikely]]
      return finishAfterError(result, flag, indices);
    if constexpr (TheShape <= Shape::All) {
      for (int i = 0; i < count_; ++i)
        finishOne(i, statuses_[i]);
    } else {
      for (int i = 0; i < (TheShape == Shape::Any ? 1 : flag); ++i)
        finishOne(indices[i], statuses_[i]);
    }
  }

  std::span<const MPI_Request> handles() { return {handles_.data(), std::size_t(count_)}; }

private:
  static constexpr bool hasManyStatuses = TheShape == Shape::All || TheShape == Shape::Some;

  /// Asks after one request at a time, which costs far less than testing all of them each turn. It
  /// gives up after a while, since only a test notices that a later request has failed.
  bool completeSoon() {
    // MPICH would call the program's handler for a failed request, and again in the wait.
    if (programHandlesErrors.load(std::memory_order_relaxed))
      return false;
    int turnsLeft = placement.oversubscribed ? 0 : 1000;
    for (int next = 0; next < count_;) {
      int done = 0;
      if (PMPI_Request_get_status(requests_[next], &done, MPI_STATUS_IGNORE) != MPI_SUCCESS) {
        threadState.deferredError = 0;
        return false;
      }
      if (done != 0)
        ++next;
      else if (turnsLeft-- == 0)
        return false;
    }
    return true;
  }

  void finishOne(int index, const MPI_Status &status) {
    if (index < 0 || index >= count_ || handles_.data()[index] == MPI_REQUEST_NULL)
      return;
    requestTable->settle(handles_.data()[index], before_, [&](TrackedRequest &entry) {
      countCompleted(entry, status);
      entry.record->cancelled = 0;
      entry.record->state = RequestState::Inactive;
      return !entry.persistent || requests_[index] == MPI_REQUEST_NULL;
    });
  }

  [[gnu::cold]] void finishAfterError(int result, int flag, const int *indices) {
    int errorClass = MPI_SUCCESS;
    PMPI_Error_class(result, &errorClass);
    const bool inStatuses = hasManyStatuses && errorClass == MPI_ERR_IN_STATUS;
    const int reported = !hasManyStatuses         ? 1
                         : !inStatuses            ? 0
                         : TheShape == Shape::All ? count_
                                                  : flag;
    // What a failed receive consumed is not known.
    giveUpCounting();
    int cause = MPI_SUCCESS;
    for (int i = 0; i < reported; ++i) {
      const int index = TheShape <= Shape::All ? i : indices != nullptr ? indices[i] : -1;
      const int error = inStatuses ? statuses_[i].MPI_ERROR : result;
      if (index < 0 || index >= count_ || error == MPI_ERR_PENDING)
        continue;
      if (error == MPI_SUCCESS || threadState.deferredError == 0) {
        if (requests_[index] == MPI_REQUEST_NULL)
          finishOne(index, MPI_Status{});
      } else if (TrackedRequest *entry = requestTable->find(handles_.data()[index], before_)) {
        entry->record->state = RequestState::Failed;
        entry->record->position = TheShape == Shape::One ? -1 : index;
        cause = error;
      }
    }
    if (threadState.deferredError != 0)
      failWithDeferredError(cause);
  }

  int count_;
  MPI_Request *requests_;
  std::uint64_t before_ = requestTable->now();
  Scratch<MPI_Request> handles_;
  Scratch<MPI_Status> ownStatuses_;
  MPI_Status *statuses_;
};

template <class Invoked> int complete(const Invoked &invoked) {
  constexpr Shape shape = Invoked::template has<Role::Request>         ? Shape::One
                          : Invoked::template has<Role::VaryingResult> ? Shape::Some
                          : Invoked::template has<Role::Index>         ? Shape::Any
                                                                       : Shape::All;
  int count = 1;
  MPI_Request *requests = nullptr;
  MPI_Status *statuses = nullptr;
  int ownFlag = 0;
  int *flag = &ownFlag;
  int *indices = &ownFlag;
  invoked.template read<Role::RequestCount>(count);
  invoked.template read<Role::Request>(requests) || invoked.template read<Role::Requests>(requests);
  const bool ignores =
      invoked.template read<Role::Status>(statuses)
          ? statuses == MPI_STATUS_IGNORE
          : invoked.template read<Role::Statuses>(statuses) && statuses == MPI_STATUSES_IGNORE;
  invoked.template read<Role::Flag>(flag) || invoked.template read<Role::VaryingResult>(flag);
  invoked.template read<Role::Index>(indices);
  if (count <= 0 || requests == nullptr || flag == nullptr || indices == nullptr ||
      (statuses == nullptr && !ignores))
    return invoked.callNative();

  Completion<shape> completion(count, requests, statuses, ignores);
  constexpr bool waits = Invoked::info.family == Family::Wait;
  const int result = waits ? completion.wait(flag, indices) : completion.test(flag, indices);
  if (result != MPI_SUCCESS || *flag != 0) {
    thisThread().calls += waits ? 0 : 1;
    completion.finish(result, *flag, indices);
  } else if (Stall *stall = noteFailedPoll()) {
    stall->describe(completion.handles());
  }
  return result;
}

template <class Invoked> int onCompletion(const Invoked &invoked) {
  if (!following)
    return invoked.callNative();
  constexpr bool waits = Invoked::info.family == Family::Wait;
  const CallScope scope(Invoked::call, invoked.caller, waits);
  progressReductions();
  const int result = complete(invoked);
  if (threadState.deferredError != 0) [[unlikely]]
    failWithDeferredError();
  return result;
}

template <class Invoked> int onGetStatus(const Invoked &invoked) {
  if (following)
    progressReductions();
  return invoked.callNative();
}

template <class Invoked> int onStart(const Invoked &invoked) {
  if (!following)
    return invoked.callNative();
  const CallScope scope(Invoked::call, invoked.caller);
  int count = 1;
  MPI_Request *requests = nullptr;
  invoked.template read<Role::RequestCount>(count);
  invoked.template read<Role::Request>(requests) || invoked.template read<Role::Requests>(requests);
  if (count <= 0 || requests == nullptr)
    return invoked.callNative();
  Scratch<MPI_Request> handles(count);
  std::copy_n(requests, count, handles.data());
  const std::uint64_t before = requestTable->now();
  const int result = invoked.callNative();
  for (int i = 0; i < count && result == MPI_SUCCESS; ++i) {
    if (options.reproducible != Reproducible::Off)
      startPersistentReduction(requests[i]);
    TrackedRequest *entry = requestTable->find(handles.data()[i], before);
    if (entry == nullptr)
      continue;
    // Open MPI swaps in a new request while it still needs the old one for a buffered send.
    if (requests[i] != entry->handle) [[unlikely]] {
      TrackedRequest &moved = requestTable->add(requests[i]);
      *moved.record = *entry->record;
      moved.comm = entry->comm;
      moved.persistent = true;
      requestTable->settle(entry->handle, before, [](TrackedRequest &) { return true; });
      entry = &moved;
    }
    record::RequestRecord &record = *entry->record;
    record.state = RequestState::Active;
    record.waiter = 0;
    if (record.direction == Direction::Send)
      countMessage(Direction::Send, record.communicator, record.peer, record.tag);
  }
  return result;
}

template <class Invoked> int onFree(const Invoked &invoked) {
  MPI_Request *request = invoked.template get<Role::Request>();
  if (!following || request == nullptr || *request == MPI_REQUEST_NULL)
    return invoked.callNative();
  const MPI_Request handle = *request;
  if (options.reproducible != Reproducible::Off)
    freePersistentReduction(handle);
  const std::uint64_t before = requestTable->now();
  const int result = invoked.callNative();
  if (result == MPI_SUCCESS)
    requestTable->settle(handle, before, [](TrackedRequest &entry) {
      if (entry.record->direction == Direction::Receive &&
          entry.record->state == RequestState::Active)
        giveUpCounting();
      return true;
    });
  return result;
}

template <class Invoked> int onCancel(const Invoked &invoked) {
  MPI_Request *request = invoked.template get<Role::Request>();
  if (following && request != nullptr)
    requestTable->settle(*request, UINT64_MAX, [](TrackedRequest &entry) {
      entry.record->cancelled = 1;
      return false;
    });
  return invoked.callNative();
}

} // namespace
} // namespace mpilint

MPILINT_DEFINE(mpilint::onCompletion, MPI_Wait, Wait, 2)
MPILINT_DEFINE(mpilint::onCompletion, MPI_Waitall, Waitall, 3)
MPILINT_DEFINE(mpilint::onCompletion, MPI_Waitany, Waitany, 4)
MPILINT_DEFINE(mpilint::onCompletion, MPI_Waitsome, Waitsome, 5)
MPILINT_DEFINE(mpilint::onCompletion, MPI_Test, Test, 3)
MPILINT_DEFINE(mpilint::onCompletion, MPI_Testall, Testall, 4)
MPILINT_DEFINE(mpilint::onCompletion, MPI_Testany, Testany, 5)
MPILINT_DEFINE(mpilint::onCompletion, MPI_Testsome, Testsome, 5)
MPILINT_DEFINE(mpilint::onGetStatus, MPI_Request_get_status, Request_get_status, 3)
#if MPILINT_HAS_MPI41
MPILINT_DEFINE(mpilint::onGetStatus, MPI_Request_get_status_all, Request_get_status_all, 4)
MPILINT_DEFINE(mpilint::onGetStatus, MPI_Request_get_status_any, Request_get_status_any, 5)
MPILINT_DEFINE(mpilint::onGetStatus, MPI_Request_get_status_some, Request_get_status_some, 5)
#endif
MPILINT_DEFINE(mpilint::onStart, MPI_Start, Start, 1)
MPILINT_DEFINE(mpilint::onStart, MPI_Startall, Startall, 2)
MPILINT_DEFINE(mpilint::onFree, MPI_Request_free, Request_free, 1)
MPILINT_DEFINE(mpilint::onCancel, MPI_Cancel, Cancel, 1)
