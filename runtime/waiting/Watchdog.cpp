#include "runtime/waiting/Watchdog.h"

#include "runtime/base/Files.h"
#include "runtime/base/FloatEnvironment.h"
#include "runtime/recorder/DigestLog.h"
#include "runtime/recorder/Python.h"

#include <csignal>
#include <pthread.h>
#include <utility>

namespace mpilint::waiting {
namespace {

constexpr Clock::duration period = 250ms;
/// Its own, since `ulimit -s` may be small.
constexpr std::size_t stackSize = 8192 * kibibyte;

bool isAsleep(const ThreadRecord &thread) {
  const std::string status =
      contentsOf("/proc/self/task/" + std::to_string(thread.systemId) + "/stat").value_or("");
  return status.find(") S ") != std::string::npos;
}

/// Whether the library has had its chance to end the thread's wait, since `before`. It has not if
/// the thread was stopped, or starved of a processor.
bool hasRun(const ThreadRecord &thread, pthread_t handle, std::chrono::nanoseconds &before) {
  clockid_t clock{};
  timespec time{};
  if (pthread_getcpuclockid(handle, &clock) != 0 || clock_gettime(clock, &time) != 0)
    return false;
  const auto now = time.tv_sec * 1s + time.tv_nsec * 1ns;
  return std::exchange(before, now) != now || isAsleep(thread);
}

} // namespace

Watchdog::Watchdog() {
  // The program's signals must keep going to its own threads.
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT})
    sigdelset(&blocked, fault);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stackSize);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  const auto main = [](void *) -> void * { return get().loop(), nullptr; };
  if (pthread_create(&thread_, &attributes, main, nullptr) == 0)
    pthread_setname_np(thread_, "mpi-lint");
  else
    running_ = false;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  pthread_attr_destroy(&attributes);
}

void Watchdog::stop() {
  if (running_.exchange(false)) {
    live().control->wakeWatchdogs();
    pthread_join(thread_, nullptr);
  }
}

bool Watchdog::isCurrentThread() const {
  return running_ && pthread_equal(pthread_self(), thread_) != 0;
}

bool Watchdog::run(void (*task)()) {
  if (!running_ || isCurrentThread())
    return false;
  task_ = task;
  live().control->wakeWatchdogs();
  return true;
}

void Watchdog::loop() {
  const DefaultFloatEnvironment environment;
  NodeControl &control = *live().control;
  for (std::uint32_t seen = 0; running_;) {
    const bool anyStalled = placement().localRank == 0 && lookAtNode(Clock::now());
    if (const std::uint32_t now = control.wakeUps; std::exchange(seen, now) != now && running_)
      beginStalls();
    if (auto *task = task_.exchange(nullptr))
      task();
    if (anyStalled)
      serveFolder();
    if (placement().localRank == 0 && isChecking() && DigestLog::exists())
      DigestLog::get().saveNewPaths();
    Clock::duration pause = advanceStalls();
    if (placement().localRank == 0)
      pause = std::min(pause, anyStalled ? std::min(period, folderPollInterval()) : period);
    if (hasPython) {
      samplePythonThreads();
      pause = std::min(pause, period);
    }
    if (running_)
      control.sleepUntilWoken(seen, pause);
  }
  stalls_.clear();
}

/// True if some thread has been in one call since the last look.
bool Watchdog::lookAtNode(Clock::time_point now) {
  bool anyStalled = false;
  bool wakes = false;
  const auto lookAt = [&](ThreadRecord &thread) {
    Sighting &seen = sightings_[&thread];
    if (const std::uint64_t calls = thread.calls; calls != seen.calls) {
      seen = {calls, thread.polls, now, now + period / 2};
      live().control->movedAt = now;
      return;
    }
    const bool inCall = thread.current.phase != Phase::Outside;
    const Family family = callInfo(thread.current.call).family;
    anyStalled |= inCall && now - seen.since > period / 2 && family != Family::Test;
    // Then it has a `LongWait`, which keeps its time.
    if (thread.need != Need::Nothing && thread.need != Need::Polling)
      return;
    thread.stillMs = millisecondsOf(now - seen.since);
    thread.stillCalls = seen.calls;
    // The library's part of a collective comes after our own wait.
    if (const std::uint32_t polls = thread.polls; std::exchange(seen.polls, polls) != polls)
      seen.nextWakeUp = now;
    if (inCall && thread.need == Need::Nothing && now >= seen.nextWakeUp) {
      seen.nextWakeUp = now + (now - seen.since);
      wakes = true;
    }
  };
  for (int local = 0; local < std::ssize(placement().localRanks); ++local)
    live().forEach<ThreadRecord>(local, ChunkKind::Thread, lookAt);
  if (wakes)
    live().control->wakeWatchdogs();
  return anyStalled;
}

void Watchdog::beginStalls() {
  // Holding a thread delays it, so first see that it is not just passing through.
  std::map<const ThreadState *, std::uint64_t> callsBefore;
  const auto isBlocked = [](const ThreadState &state) {
    return state.blockingCall != nullptr && state.watch == Watch::None;
  };
  Threads::get().forEach([&](ThreadState &state, pthread_t) {
    if (isBlocked(state))
      callsBefore[&state] = state.record->calls;
  });
  if (callsBefore.empty())
    return;
  std::this_thread::sleep_for(10ms);
  Threads::get().forEach([&](ThreadState &state, pthread_t) {
    ThreadRecord &thread = *state.record;
    if (!isBlocked(state) || callsBefore[&state] != thread.calls)
      return;
    state.watch = Watch::Holding;
    std::this_thread::sleep_for(1ms);
    BlockingCall *call = state.blockingCall;
    if (call == nullptr || call->self != call) {
      state.watch = Watch::None;
      return;
    }
    call->beginStall(thread);
    const std::uint32_t stillMs = thread.stillCalls == thread.calls ? thread.stillMs : 0;
    stalls_.erase(&thread);
    stalls_.try_emplace(&thread, thread, Clock::now() - stillMs * 1ms);
    state.watch = Watch::Stalled;
  });
}

/// Returns how long it may sleep.
Clock::duration Watchdog::advanceStalls() {
  Clock::duration pause = 1h;
  std::vector<const ThreadRecord *> lasting;
  if (!stalls_.empty())
    Threads::get().forEach([&](ThreadState &state, pthread_t handle) {
      ThreadRecord &thread = *state.record;
      const auto stall = stalls_.find(&thread);
      if (stall == stalls_.end() || state.watch != Watch::Stalled)
        return;
      lasting.push_back(&thread);
      if (thread.need != Need::Nothing && hasRun(thread, handle, stall->second.processorTime))
        thread.polls += pollsForProof / 2;
    });
  std::erase_if(stalls_, [&](const auto &stall) {
    return std::ranges::find(lasting, stall.first) == lasting.end();
  });
  for (auto &[thread, stall] : stalls_) {
    // A report for an earlier one may have taken long.
    if (thread->calls == stall.calls && thread->current.phase != Phase::Outside)
      stall.wait.advance(Clock::now());
    pause = std::min(pause, stall.wait.slack(Clock::now()));
  }
  return pause;
}

} // namespace mpilint::waiting
