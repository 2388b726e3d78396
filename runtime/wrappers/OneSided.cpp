// One-sided calls. The library carries out each; we keep the open locks and epochs in the record.
#include "runtime/agreement/Communicators.h"
#include "runtime/usage/Epochs.h"
#include "runtime/usage/PendingBuffers.h"
#include "runtime/waiting/Polling.h"
#include "runtime/waiting/WaitLoop.h"
#include "runtime/wrappers/Intercepted.h"

namespace mpilint::wrappers {
namespace {

class WindowCall {
public:
  /// `target` is a world rank, or `anyPeer` for a call that names none.
  WindowCall(const Intercepted &intercepted, Communicator &window, int target)
      : intercepted_(intercepted), arguments_(intercepted.arguments), window_(window),
        target_(target) {}

  int run() const {
    switch (intercepted_.call) {
    case Call::Win_lock:
    case Call::Win_lock_all:
      return lock();
    case Call::Win_unlock:
    case Call::Win_unlock_all:
      return closing(EpochKind::Lock, flush());
    case Call::Win_flush:
    case Call::Win_flush_all:
    case Call::Win_flush_local:
    case Call::Win_flush_local_all:
      return flush();
    case Call::Win_post:
      return post();
    case Call::Win_start:
      return start();
    case Call::Win_complete:
      return complete();
    case Call::Win_wait:
    case Call::Win_test:
      return endExposure();
    default:
      return transfer();
    }
  }

private:
  PathId path() const { return capturePath(intercepted_.caller); }

  Envelope awaiting(Direction direction, int tag) const {
    return {.communicator = window_.id, .peer = target_, .tag = tag, .direction = direction};
  }
  int callAwaiting(Direction direction, int tag = 0) const {
    const Envelope awaited = awaiting(direction, tag);
    const LibraryWait wait({&awaited, 1});
    return intercepted_.passOn();
  }
  int closing(EpochKind kind, int result) const {
    if (result == MPI_SUCCESS)
      Epochs::get().close(window_, kind, target_);
    return result;
  }
  void endLocalUse() const {
    if (PendingBuffers::exists())
      PendingBuffers::get().synchronize({window_.id, target_});
  }
  void count(EpochKind withPeersOf, Direction direction, WindowTag tag) const {
    for (const int peer : Epochs::get().peersOf(window_, withPeersOf))
      Traffic::get().count({{peer, tag, window_.id}, direction, intercepted_.call, {}});
  }

  int lock() const {
    int type = MPI_LOCK_SHARED;
    arguments_.read(Role::LockType, type);
    const bool isUnchecked = (arguments_.get<int>(Role::Assert) & MPI_MODE_NOCHECK) != 0;
    RequestRecord &lock = Epochs::get().open(window_, EpochKind::Lock, target_,
                                             isUnchecked                  ? UncheckedLockTag
                                             : type == MPI_LOCK_EXCLUSIVE ? ExclusiveLockTag
                                                                          : SharedLockTag,
                                             path());
    const int result = callAwaiting(Direction::Lock);
    lock.state = RequestState::Complete;
    if (result != MPI_SUCCESS)
      Epochs::get().close(window_, EpochKind::Lock, target_);
    return result;
  }

  int flush() const {
    endLocalUse();
    return callAwaiting(Direction::Lock);
  }

  void openWithGroup(EpochKind kind, WindowTag awaited) const {
    const PathId from = path();
    for (const int peer : worldRanksOf(arguments_.get<MPI_Group>(Role::Group)))
      if (peer >= 0)
        Epochs::get().open(window_, kind, peer, awaited, from);
  }
  int undoOnFailure(EpochKind kind, int result) const {
    if (result != MPI_SUCCESS) {
      giveUpCounting();
      Epochs::get().close(window_, kind);
    }
    return result;
  }

  int post() const {
    openWithGroup(EpochKind::Exposure, CompleteTag);
    count(EpochKind::Exposure, Direction::Send, PostTag);
    return undoOnFailure(EpochKind::Exposure, intercepted_.callNative());
  }

  int start() const {
    openWithGroup(EpochKind::Access, PostTag);
    return undoOnFailure(EpochKind::Access, callAwaiting(Direction::Receive, PostTag));
  }

  int complete() const {
    endLocalUse();
    count(EpochKind::Access, Direction::Send, CompleteTag);
    const int result = undoOnFailure(EpochKind::Access, callAwaiting(Direction::Receive, PostTag));
    count(EpochKind::Access, Direction::Receive, PostTag);
    return closing(EpochKind::Access, result);
  }

  /// Sets `done` unless it fails, or is a test that finds the epoch still open.
  int waitOrTest(int &done) const {
    if (const int *flag = nullptr; arguments_.read(Role::Flag, flag)) {
      const int result = intercepted_.passOn();
      done = result == MPI_SUCCESS ? *flag : 0;
      thisThread().calls += done != 0 ? 1 : 0;
      const Envelope awaited = awaiting(Direction::Receive, CompleteTag);
      if (WaitRecord *record = done == 0 ? noteFailedPoll() : nullptr)
        record->describe(thisThread(), {&awaited, 1});
      return result;
    }
    // The only such wait that can be polled while our reductions need this thread.
    for (WaitLoop loop; reductionsPending(); loop.pause())
      if (const int result = PMPI(Win_test)(arguments_.get<MPI_Win>(Role::Win), &done);
          result != MPI_SUCCESS || done != 0)
        return result;
    done = 1;
    return callAwaiting(Direction::Receive, CompleteTag);
  }

  int endExposure() const {
    int done = 0;
    const int result = undoOnFailure(EpochKind::Exposure, waitOrTest(done));
    if (done == 0)
      return result;
    count(EpochKind::Exposure, Direction::Receive, CompleteTag);
    return closing(EpochKind::Exposure, result);
  }

  BufferAccess access() const {
    const auto add = [&](Footprint &footprint, Role buffer, Role countRole, Role type) {
      std::int64_t count = 1;
      arguments_.read(countRole, count);
      if (arguments_.has(buffer))
        addBuffer(footprint, arguments_.get<void *>(buffer), count,
                  arguments_.get<MPI_Datatype>(type));
    };
    BufferAccess access;
    if (MPI_Op op{}; !arguments_.read(Role::Op, op) || op != MPI_NO_OP)
      add(access.reads, Role::SendBuffer, Role::SendCount, Role::SendType);
    add(access.writes, Role::RecvBuffer, Role::RecvCount, Role::RecvType);
    return access;
  }

  [[gnu::noinline]] int transferThoroughly() const {
    BufferAccess touched = access();
    PendingBuffers::get().check(touched);
    const int result = intercepted_.callNative();
    if (result == MPI_SUCCESS)
      PendingBuffers::get().begin(std::move(touched), path(), intercepted_.request,
                                  WindowTarget{window_.id, target_});
    return result;
  }

  int transfer() const {
    const int result = PendingBuffers::exists() ? transferThoroughly() : intercepted_.callNative();
    if (result != MPI_SUCCESS)
      return result;
    if (intercepted_.request != nullptr)
      requestTable().add(intercepted_.request,
                         RequestRecord{.communicator = window_.id,
                                       .startedAt = {intercepted_.caller.returnAddress, path()},
                                       .peer = target_,
                                       .call = intercepted_.call,
                                       .state = RequestState::Active});
    else if (window_.accessEpochs == 0)
      Epochs::get().open(window_, EpochKind::Unfenced, target_, 0, path());
    return result;
  }

  const Intercepted &intercepted_;
  const Arguments &arguments_;
  Communicator &window_;
  const int target_;
};

int onOneSided(const Intercepted &intercepted) {
  const Arguments &arguments = intercepted.arguments;
  const CallScope scope(intercepted.call, intercepted.caller, !arguments.has(Role::Flag));
  Communicator *window = communicators().find(HandleKind::Win, arguments.get<MPI_Win>(Role::Win));
  int target = anyPeer;
  const bool hasTarget = arguments.read(Role::Target, target);
  if (window != nullptr)
    target = window->recorded.peers->worldRankOf(target);
  if (window == nullptr || (hasTarget && target == anyPeer))
    return intercepted.callNative();
  return WindowCall(intercepted, *window, target).run();
}

} // namespace
} // namespace mpilint::wrappers

#define MPILINT_ONE_SIDED_CALL(...) MPILINT_INTERCEPT(onOneSided, __VA_ARGS__)
#include <mpilint/Calls.def>
