// Keeps the runtime's signal handler in place, and out of the program's sight.
//
// The runtime defines `sigaction` and `signal`. Around each call it gives the kernel back what the
// program had set, so the program sets and reads what it would without us.
#pragma once

#include "runtime/base/Part.h"

#include <array>
#include <atomic>
#include <csignal>
#include <string_view>

namespace mpilint::failures {

struct Disposition {
  int number;
  std::string_view name;
  struct sigaction program{};   ///< What would be in force without us.
  void (*ofMpi)(int) = nullptr; ///< A handler that prints a trace, and never recovers.

  /// Such a handler may well recover.
  bool isProgramsHandler() const {
    return program.sa_handler != SIG_DFL && program.sa_handler != SIG_IGN &&
           program.sa_handler != ofMpi;
  }
};

class Dispositions : public Part<Dispositions> {
public:
  using Handler = void (*)(int, siginfo_t *, void *);

  explicit Dispositions(Handler handler);
  /// Puts the program's dispositions back for good.
  void stop();

  /// Null for a signal that we leave alone. The rest are async-signal-safe too.
  Disposition *find(int number);
  /// Whether the kernel calls our handler, which code that went past `sigaction` can have replaced.
  bool isCovered(const Disposition &signal) const;
  /// Gives the kernel the program's disposition, and tells whether it had ours.
  bool uncover(const Disposition &signal) const;

  /// Calls `change` while the kernel has the program's disposition. `before` is what that was.
  template <class Change> static auto asProgram(int number, Change change);

private:
  void cover(Disposition &signal) const;

  const Handler handler_;
  const pid_t process_;
  std::atomic_flag locked_;
  bool stopped_ = false;
  std::array<Disposition, 7> signals_{{{SIGSEGV, "SIGSEGV (segmentation fault)"},
                                       {SIGBUS, "SIGBUS (bus error)"},
                                       {SIGFPE, "SIGFPE (arithmetic error)"},
                                       {SIGILL, "SIGILL (illegal instruction)"},
                                       {SIGTRAP, "SIGTRAP (trap)"},
                                       {SIGABRT, "SIGABRT (abort)"},
                                       {SIGTERM, "SIGTERM"}}};
};

} // namespace mpilint::failures
