// The slow path of every wait.
#pragma once

#include "runtime/record/Recorder.h"
#include "runtime/reduce/Progress.h"

#include <chrono>

namespace mpilint {

namespace record {
class Inspection;
}

/// Drives MPI's progress, yields the processor, serves other nodes, and looks for deadlocks and
/// late ranks. Making one costs nothing. Use it inside a CallScope:
///
///     Patience patience(record::Need::Members);
///     while (!arrived() && !patience.released())
///       patience.pause();
class Patience {
public:
  /// `drivesProgress` says that each turn of the caller's loop tests a pending MPI request.
  explicit Patience(record::Need need = record::Need::Unknown, bool drivesProgress = false)
      : need_(need), drivesProgress_(drivesProgress) {}
  ~Patience() {
    if (stalled_) [[unlikely]]
      endStall();
  }
  Patience(const Patience &) = delete;
  Patience &operator=(const Patience &) = delete;

  /// One turn of the loop. True now and then in a long wait, when the caller should bring the
  /// record of its requests up to date.
  bool pause() {
    progressReductions();
    if (++turns_ < eagerTurns && !placement.oversubscribed) {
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
  using Clock = std::chrono::steady_clock;
  static constexpr std::uint64_t eagerTurns = 64;

  static void relax() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
  }
  bool pauseSlowly();
  void beginStall();
  void inspect(Clock::time_point now);
  void checkTimeout(Clock::time_point now);
  void endStall();

  std::uint64_t turns_ = 0;
  record::Need need_;
  bool drivesProgress_;
  bool stalled_ = false;
  bool released_ = false;
  bool timedOut_ = false;
  bool reportedLate_ = false;
  Clock::time_point since_{}, nextTick_{}, nextUpdate_{}, nextInspection_{};
  record::Inspection *inspection_ = nullptr; ///< Owned; a plain pointer keeps this class cheap.
};

} // namespace mpilint
