#include "runtime/record/Watchdog.h"

#include "runtime/options/Options.h"
#include "runtime/record/Inspection.h"
#include "runtime/record/Recorder.h"
#include "runtime/record/Timeout.h"

#include <csignal>
#include <pthread.h>
#include <semaphore.h>

namespace mpilint::record {

using namespace std::chrono_literals;

namespace {

constexpr auto period = 250ms;
constexpr auto inspectAfter = 1s;

pthread_t watchdog{};
std::atomic<bool> running = false;
sem_t wakeUp;
std::atomic<void (*)()> pendingTask = nullptr;

class Watch {
public:
  void look() {
    now_ = Clock::now();
    foundNewStall_ = false;
    for (int local = 0; local < std::ssize(placement.localRanks); ++local)
      live.forEach<ThreadRecord>(local, ChunkKind::Thread,
                                 [&](ThreadRecord &thread) { lookAt(live.rank(local), thread); });
    if (foundNewStall_)
      failIfLibraryIsDeadlocked(inspectAfter);
  }

private:
  struct Seen {
    std::uint64_t calls = 0;
    Clock::time_point since;
    bool inspected = false;
    bool timedOut = false;
  };

  void lookAt(RankRecord &rank, ThreadRecord &thread) {
    Seen &seen = seen_[&thread];
    if (const std::uint64_t calls = thread.calls; calls != seen.calls) {
      seen = {calls, now_};
      live.control->movedAt = now_;
      return;
    }
    // A thread in one of our waits keeps its own time, and reports its own timeout.
    if (thread.need != Need::Nothing && thread.need != Need::Polling)
      return;
    const auto still = now_ - seen.since;
    thread.stillMs = std::chrono::duration_cast<std::chrono::milliseconds>(still).count();
    thread.stillCalls = seen.calls;

    // Files may rightly take long, and a test is in MPI only now and then.
    const CallInfo &call = callInfo(thread.current.call);
    const bool isStuck = thread.current.phase != Phase::Outside &&
                         rank.state == RankState::Running && call.family != Family::Test &&
                         call.mode != Mode::Nonblocking &&
                         (options.onTimeout == OnTimeout::Abort || !call.has(Role::File));
    // A rank in one of our waits can reach the other nodes, so it is given the first word.
    if (!isStuck || now_ - live.control->waitedAt.load() <= 1s || live.control->isEnding())
      return;
    // Without a release, every member had come before the library was called.
    if (still > inspectAfter && thread.current.communicator != 0 &&
        live.control->isReleased(thread.current.communicator))
      foundNewStall_ |= !std::exchange(seen.inspected, true);
    if (!seen.timedOut && still > options.timeout + 2s) {
      seen.timedOut = true;
      reportTimeout(rank, thread, seen.since, Reach::Folder);
    }
  }

  Clock::time_point now_;
  bool foundNewStall_ = false;
  std::unordered_map<const ThreadRecord *, Seen> seen_;
};

void *watch(void *) {
  Watch watch;
  while (running) {
    if (placement.localRank == 0) {
      watch.look();
      const std::chrono::nanoseconds next = (Clock::now() + period).time_since_epoch();
      const timespec until{next / 1s, (next % 1s).count()};
      sem_clockwait(&wakeUp, CLOCK_MONOTONIC, &until);
    } else {
      sem_wait(&wakeUp);
    }
    if (auto *task = pendingTask.exchange(nullptr))
      task();
  }
  return nullptr;
}

} // namespace

void startWatchdog() {
  // The program's signals must keep going to its own threads.
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL})
    sigdelset(&blocked, fault);
  sem_init(&wakeUp, 0, 0);
  running = true;
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  if (pthread_create(&watchdog, nullptr, watch, nullptr) == 0)
    pthread_setname_np(watchdog, "mpi-lint");
  else
    running = false;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void stopWatchdog() {
  if (running.exchange(false)) {
    sem_post(&wakeUp);
    pthread_join(watchdog, nullptr);
  }
}

bool isWatchdog() { return running && pthread_equal(pthread_self(), watchdog) != 0; }

bool runOnWatchdog(void (*task)()) {
  if (!running || isWatchdog())
    return false;
  pendingTask = task;
  return sem_post(&wakeUp) == 0;
}

} // namespace mpilint::record
