#include "runtime/intercept/Stall.h"

#include "runtime/agree/Communicator.h"
#include "runtime/intercept/ErrorHandlers.h"
#include "runtime/record/Channel.h"
#include "runtime/record/Patience.h"

#include <sys/resource.h>

namespace mpilint {

using namespace record;
using namespace std::chrono_literals;

namespace {

/// The communicator may have been freed, and its handle reused, while the request was pending.
RecordedCommunicator *communicatorOf(const TrackedRequest &entry) {
  RecordedCommunicator *recorded = findRecorded(entry.comm);
  return recorded != nullptr && recorded->id() == entry.record->communicator ? recorded : nullptr;
}

void unmarkRequests() {
  const int waiter = thisThread().index + 1;
  live.forEach<RequestChunk>(placement.localRank, ChunkKind::Requests, [&](auto &requests) {
    // Another thread may have begun to wait for one of them, and must keep its mark.
    for (RequestRecord &request : requests)
      if (int own = waiter; shared(request.waiter).load(std::memory_order_relaxed) == own)
        shared(request.waiter).compare_exchange_strong(own, 0);
  });
}

/// Asks MPI whether it is complete, which leaves it for the program to finish.
void refresh(TrackedRequest &entry) {
  RequestRecord &record = *entry.record;
  if (record.state != RequestState::Active || record.direction == Direction::Other)
    return;
#ifndef OPEN_MPI
  // MPICH would call the program's handler for a failed receive, and again in the wait.
  if (programHandlesErrors && record.direction == Direction::Receive)
    return;
#endif
  int complete = 0;
  MPI_Status status;
  const int result = PMPI_Request_get_status(entry.handle, &complete, &status);
  threadState.deferredError = 0;
  if (result != MPI_SUCCESS || complete == 0)
    return;
  countCompleted(entry, status);
  record.state = RequestState::Complete;
}

/// A run of tests or probes with no other MPI call in between.
struct Polling {
  std::uint64_t calls = 0;
  Clock::time_point windowStart;
  std::uint32_t pollsAtStart = 0;
  rusage usageAtStart{};
  Stall stall;
  std::optional<Patience> patience;

  /// Whether the thread has done next to no work of its own between the polls of this window.
  bool endWindow(Clock::time_point now) {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    const auto work = [](const rusage &of) {
      return of.ru_utime.tv_sec * 1s + of.ru_utime.tv_usec * 1us;
    };
    const std::uint32_t polls = threadState.failedPolls - pollsAtStart;
    const bool sleeps = usage.ru_nvcsw - usageAtStart.ru_nvcsw > polls / 2;
    const bool isIdle = work(usage) - work(usageAtStart) < polls * (sleeps ? 200us : 3us);
    windowStart = now;
    pollsAtStart = threadState.failedPolls;
    usageAtStart = usage;
    return isIdle;
  }
};

} // namespace

void countByStatus(const TrackedRequest &entry, const MPI_Status &status) {
  int cancelled = 0;
  if (entry.record->cancelled != 0)
    PMPI_Test_cancelled(&status, &cancelled);
  if (cancelled != 0)
    return;
  if (const RecordedCommunicator *recorded = communicatorOf(entry))
    countReceived(*recorded, status);
  else
    giveUpCounting();
}

void Stall::describe(const Envelope &message, RequestState state) {
  const ThreadRecord &thread = thisThread();
  if (own_ == nullptr)
    own_ = &requestTable->add(MPI_REQUEST_NULL);
  if (!std::exchange(described_, true))
    unmarkRequests();
  describeMessage(*own_, message, thread.current.call, {thread.current.returnAddress, 0}, state);
  own_->record->position = -1;
  own_->record->waiter = thread.index + 1;
  if (state == RequestState::Active && !placement.threadMultiple)
    requestTable->forEach(refresh);
}

void Stall::describe(std::span<const MPI_Request> requests) {
  ThreadRecord &thread = thisThread();
  if (!std::exchange(described_, true))
    unmarkRequests();
  // Another thread may complete any request but these at any time.
  if (!placement.threadMultiple)
    requestTable->forEach(refresh);
  for (const MPI_Request &handle : requests) {
    if (handle == MPI_REQUEST_NULL)
      continue;
    TrackedRequest *entry = requestTable->find(handle, requestTable->now());
    if (entry == nullptr) {
      // One entry stands for all that we do not follow, any of which may complete.
      entry = own_ = own_ != nullptr ? own_ : &requestTable->add(MPI_REQUEST_NULL);
      *own_->record = {.startedAt = {},
                       .peer = anyPeer,
                       .call = thread.current.call,
                       .state = RequestState::Complete};
    }
    if (placement.threadMultiple)
      refresh(*entry);
    RequestRecord &record = *entry->record;
    record.position = static_cast<std::int32_t>(&handle - requests.data());
    record.waiter = thread.index + 1;
  }
}

Stall *notePollSlowly() {
  constexpr auto window = 100ms;
  static thread_local std::unique_ptr<Polling> polling;
  const auto now = Clock::now();
  if (!polling || polling->calls != thisThread().calls) {
    if (!polling || polling->patience)
      polling = std::make_unique<Polling>();
    polling->calls = thisThread().calls;
    polling->windowStart = now;
    polling->pollsAtStart = 0;
    return nullptr;
  }
  if (now - polling->windowStart > window) {
    const bool isFirst = polling->pollsAtStart == 0;
    if (const bool isIdle = polling->endWindow(now); isIdle && !isFirst && !polling->patience)
      polling->patience.emplace(Need::Polling, true);
    else if (!isIdle)
      polling->patience.reset();
    serveOtherNodes();
  }
  return polling->patience && polling->patience->check() ? &polling->stall : nullptr;
}

} // namespace mpilint
