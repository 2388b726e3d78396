// Each thread's place in the record, and the call that it is in. Nothing inline here allocates,
// locks or reads a clock.
#pragma once

#include "runtime/recorder/Capture.h"
#include "runtime/recorder/LiveRecord.h"
#include "runtime/recorder/Unwind.h"

#include <csignal>
#include <deque>
#include <functional>

namespace mpilint::recorder {

/// A call that may block inside the MPI library, where its thread can do nothing for us.
class BlockingCall {
public:
  /// On the watchdog, while the thread cannot leave the call.
  virtual void beginStall(ThreadRecord &thread) = 0;
  /// On the thread, before it goes on, if `beginStall` was called.
  virtual void endStall(ThreadRecord &thread) = 0;

  SavedRegisters registers;
  const BlockingCall *self = this; ///< Unless a `longjmp` has left it, and its stack is reused.

protected:
  BlockingCall() {}
  ~BlockingCall() = default;
};

/// What the watchdog is doing with a thread's blocking call.
enum class Watch : std::uint8_t { None, Holding, Stalled };

/// What a thread keeps for itself. It is constant-initialised, so using it calls nothing.
struct ThreadState {
  ThreadRecord *record = nullptr;
  HistoryEntry *history = nullptr;
  std::size_t historyMask = 0;
  std::atomic<BlockingCall *> blockingCall = nullptr;
  std::atomic<Watch> watch = Watch::None;
  bool countsOrder = false;   ///< Whether its collectives count for the order of frees.
  bool mayCallFreely = false; ///< Whether the thread level is known to allow all of its calls.
  int deferredError = 0;      ///< A fatal one, which the wrapper reports once it knows the request.
  std::uint32_t failedPolls = 0;
  std::uint32_t pollsToDescribe = 0; ///< How many of the next ones go into the record.
  std::uint32_t newStepsSeen = 0;    ///< The node's count, when this thread last looked.
  std::uint32_t callsToCompare = 0;  ///< How many of its next collectives it compares afterwards.
};

[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThreadState threadState;

class Threads : public Part<Threads> {
public:
  Threads();

  /// Gives the calling thread its place in the record.
  ThreadRecord &attach();

  /// No thread ends meanwhile.
  void forEach(const std::function<void(ThreadState &, pthread_t)> &visit);

private:
  /// A thread's share of the record, which the next thread takes over when it ends.
  struct Entry {
    ThreadRecord *record = nullptr;
    HistoryEntry *history = nullptr;
    ThreadFrames *frames = nullptr;
    stack_t signalStack{};
    ThreadState *state = nullptr; ///< Null while it is free.
    pthread_t thread{};
  };

  static void detach(void *entry);

  pthread_key_t exitKey_{};
  std::mutex mutex_;
  std::deque<Entry> entries_;
};

inline ThreadRecord &thisThread() {
  ThreadRecord *thread = threadState.record;
  return thread != nullptr ? *thread : Threads::get().attach();
}

void awaitWatchdog(BlockingCall *call);

/// Takes the thread's blocking call, if it has one, out of the watchdog's sight.
///
/// The watchdog sets `watch`, lets a millisecond pass, and only then reads `blockingCall`. So it
/// sees our store, or we see its own, and this side needs no fence.
inline BlockingCall *hideBlockingCall() {
  BlockingCall *call = threadState.blockingCall.load(std::memory_order_relaxed);
  threadState.blockingCall.store(nullptr, std::memory_order_relaxed);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (threadState.watch.load(std::memory_order_acquire) != Watch::None) [[unlikely]]
    awaitWatchdog(call);
  return call;
}

inline void showBlockingCall(BlockingCall *call) {
  threadState.blockingCall.store(call, std::memory_order_release);
}

/// Marks the thread as inside an MPI call. Scopes nest, since callbacks call MPI too.
class CallScope {
public:
  /// A test or probe `counts` only once it succeeds, so that a thread that polls is seen as still.
  CallScope(Call call, const Caller &caller, bool counts = true) : thread_(thisThread()) {
    CurrentCall &current = thread_.current;
    if (current.phase != Phase::Outside) [[unlikely]]
      enterNested();
    current.returnAddress = caller.returnAddress;
    current.communicator = 0;
    current.call = call;
    current.phase = Phase::Native;
    thread_.calls += counts ? 1 : 0;
  }
  ~CallScope() {
    if (nested_) [[unlikely]]
      leaveNested();
    else
      thread_.current.phase = Phase::Outside;
  }
  CallScope(const CallScope &) = delete;
  CallScope &operator=(const CallScope &) = delete;

  void beginAddedWait() { thread_.current.phase = Phase::Added; }
  void endAddedWait() { thread_.current.phase = Phase::Native; }
  ThreadRecord &thread() const { return thread_; }
  bool isNested() const { return nested_; }

private:
  void enterNested();
  void leaveNested();

  ThreadRecord &thread_;
  bool nested_ = false;
  /// Left unwritten unless scopes nest.
  BlockingCall *outerBlockingCall_;
  union Saved {
    Saved() {}
    CurrentCall call;
  } outer_;
};

/// The record of the last collective that this thread noted, which may still be amended.
inline CollectiveCall &latestCollective() {
  return threadState.history[(thisThread().collectives - 1) & threadState.historyMask].call;
}

/// Of the call that this thread is in.
inline Site currentSite() {
  const CurrentCall &current = thisThread().current;
  return {current.returnAddress, current.communicator != 0 ? latestCollective().path : 0};
}

/// Unwinds the calling thread into its record, once for each MPI call.
void unwindHere();

} // namespace mpilint::recorder
