// Reports crashes and saves the record on SIGTERM, then lets the signal do what it would have done.
#pragma once

#include "runtime/failures/Dispositions.h"
#include "runtime/reporting/RaiseIncident.h"

#include <typeinfo>

namespace mpilint::failures {

struct Fault {
  const Disposition *signal = nullptr; ///< Null for what a sanitizer has found.
  std::uint64_t instruction = 0;
  std::uint64_t stackPointer = 0;
  std::optional<std::uint64_t> address{};
  std::uint64_t calls = 0; ///< Of the thread, since a handler can be left by longjmp.
};

/// A handler only unwinds its own stack and waits. The watchdog makes the report, and if the crash
/// has left it unable to, the handler makes one from this node's record alone.
class Crashes : public Part<Crashes> {
public:
  Crashes();
  void stop() { dispositions_->stop(); }

  /// For when the program ends the job. If it does so from its own handler for a crash, this
  /// reports that crash and returns true.
  bool reportHandledCrash();

private:
  static void onSignal(int number, siginfo_t *info, void *context);
  static void onSanitizerDeath();
  void report(const Fault &fault);
  void reportFromWatchdog();

  std::optional<Dispositions> dispositions_;

  // Written by the first thread that crashes.
  std::atomic_flag begun_;
  std::atomic<bool> finished_ = false;
  std::atomic<bool> watchdogFailed_ = false;
  ThreadRecord *thread_ = nullptr;
  ThreadRecord stranger_; ///< For a thread that never called MPI.
  SafeText text_;
  const std::type_info *exception_ = nullptr;
};

/// Whether this rank still runs, in a job that no report has ended.
bool isUnexplained();

/// How a thread that is outside MPI, or stands in for one, may reach the other nodes.
Reach reachFromOutside(const ThreadRecord *own);

} // namespace mpilint::failures
