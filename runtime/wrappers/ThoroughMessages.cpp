#include "runtime/wrappers/ThoroughMessages.h"

#include "runtime/library/PrivateWorld.h"
#include "runtime/reporting/Notice.h"
#include "runtime/reporting/RaiseIncident.h"
#include "runtime/waiting/WaitLoop.h"

#include <fmt/format.h>

namespace mpilint::wrappers {
namespace {

constexpr int highestPortableTag = 32767;
/// No common transport buffers more, so a longer message waits in the library anyway.
constexpr std::int64_t longestBufferedMessage = 64 * kibibyte;

constinit std::atomic<bool> programKnowsHighestTag = false;
constinit std::atomic<bool> sendsStoppedWaiting = false;

void checkTag(const MessageArguments &message) {
  if (message.tag > highestPortableTag && message.tag <= PrivateWorld::get().highestTag &&
      !programKnowsHighestTag)
    warnJob({.kind = IncidentKind::LargeTag,
             .text = fmt::format("rank {} uses the tag {}; this MPI takes tags up to {}, but "
                                 "another may stop at {}",
                                 placement().rank, message.tag, PrivateWorld::get().highestTag,
                                 highestPortableTag)});
}

template <class Invoked> int onGetAttribute(const Invoked &invoked) {
  if (std::get<1>(invoked.arguments) == MPI_TAG_UB)
    programKnowsHighestTag = true;
  return invoked.callNative();
}

} // namespace

BufferAccess checkMessage(const MessageCall &call) {
  checkTag(call.send);
  checkTag(call.receive);
  BufferAccess access;
  const Call made = thisThread().current.call;
  if (call.receive.rank != MPI_PROC_NULL)
    addBuffer(access.writes, call.receive.buffer, call.receive.count, call.receive.type);
  if (call.send.rank != MPI_PROC_NULL &&
      !(callInfo(made).has(Role::Buffer) && call.receive.rank != MPI_PROC_NULL))
    addBuffer(access.reads, call.send.buffer, call.send.count, call.send.type);
  PendingBuffers::get().check(access);
  return access;
}

void warnIfReceiving(MPI_Request request, Caller caller) {
  const TrackedRequest *entry = requestTable().find(request, UINT64_MAX);
  if (entry == nullptr || entry->record->direction != Direction::Receive ||
      entry->record->state != RequestState::Active || entry->record->cancelled != 0)
    return;
  const CallScope scope(Call::Request_free, caller);
  warnJob({.kind = IncidentKind::InvalidArgument,
           .text = fmt::format("rank {} frees a receive that it has not completed, and so cannot "
                               "tell when its data has come",
                               placement().rank)});
}

bool mayRelyOnBuffering(const Envelope &message) {
  return isThorough() && callInfo(thisThread().current.call).base == Call::Send &&
         message.direction == Direction::Send &&
         message.count * message.type.size <= longestBufferedMessage && !sendsStoppedWaiting &&
         !live().control->isReleased(everySend);
}

int sendSynchronously(const MessageArguments &send, MPI_Comm comm, const Envelope &message) {
  std::vector<std::byte> copy;
  const MessageArguments packed = send.packedInto(copy, comm);
  MPI_Request request = MPI_REQUEST_NULL;
  int result = MPILINT_ANY_COUNT(Issend)(packed.buffer, packed.count, packed.type, packed.rank,
                                         packed.tag, comm, &request);
  int done = 0;
  ThreadRecord &thread = thisThread();
  thread.current.phase = Phase::Added;
  {
    // A receiver that polls gives no proof, and our wait must not hang its job.
    const auto deadline = Clock::now() + std::min<Clock::duration>(10s, options().timeout * 3 / 4);
    WaitRecord record;
    for (WaitLoop loop(Need::AllRequests, true);
         result == MPI_SUCCESS && !loop.released() && !sendsStoppedWaiting &&
         (result = PMPI(Test)(&request, &done, MPI_STATUS_IGNORE)) == MPI_SUCCESS && done == 0;) {
      if (!loop.pause())
        continue;
      refreshRequests({});
      record.describe(thread, {&message, 1});
      if (Clock::now() > deadline) {
        sendsStoppedWaiting = true;
        Claim *claim = live().control->claimOf(everySend);
        noteOnce(Notice::SlowReceiver, claim != nullptr && claim->stake());
      }
    }
  }
  thread.current.phase = Phase::Native;
  if (result == MPI_SUCCESS && done == 0) {
    PMPI(Request_free)(&request);
    // The library may read it at any time from now on.
    new std::vector(std::move(copy));
  }
  return result;
}

} // namespace mpilint::wrappers

MPILINT_DEFINE(onGetAttribute, MPI_Comm_get_attr, Comm_get_attr, 4)
