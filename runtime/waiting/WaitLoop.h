// The slow path of every wait in which the runtime polls.
#pragma once

#include "runtime/recorder/Threads.h"
#include "runtime/waiting/PendingReductions.h"

namespace mpilint::waiting {

class LongWait;

/// Drives MPI's progress, yields the processor, serves other nodes, and looks for deadlocks and
/// late ranks. Making one costs nothing. Use it inside a CallScope:
///
///     WaitLoop loop(Need::Members);
///     while (!arrived() && !loop.released())
///       loop.pause();
class WaitLoop {
public:
  /// `drivesProgress` says that each turn of the caller's loop tests a pending MPI request.
  explicit WaitLoop(Need need = Need::Unknown, bool drivesProgress = false)
      : need_(need), drivesProgress_(drivesProgress) {}
  ~WaitLoop() {
    if (longWait_ != nullptr) [[unlikely]]
      endStall();
  }
  WaitLoop(const WaitLoop &) = delete;
  WaitLoop &operator=(const WaitLoop &) = delete;

  /// One turn of the loop. True now and then in a long wait, when the caller should bring the
  /// record of its requests up to date.
  bool pause() {
    progressReductions();
    if (++turns_ < eagerTurns && !placement().oversubscribed) {
      if (!drivesProgress_)
        relax();
      return false;
    }
    return pauseSlowly();
  }

  /// The same for a loop that the program makes itself, with `Need::Polling`: it never yields.
  bool check();

  /// Whether added waits on the current collective's communicator are released. That holds for
  /// all its members, for the rest of the run; each learns of it when it next has to wait.
  bool released() const { return released_; }

private:
  static constexpr std::uint64_t eagerTurns = 64;

  static void relax() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
  }
  bool pauseSlowly();
  void endStall();

  std::uint64_t turns_ = 0;
  Need need_;
  bool drivesProgress_;
  bool stalled_ = false;
  bool released_ = false;
  Clock::time_point since_{}, nextTick_{}, nextUpdate_{};
  LongWait *longWait_ = nullptr; ///< Owned; a plain pointer keeps this class cheap.
};

} // namespace mpilint::waiting
