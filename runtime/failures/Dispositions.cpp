#include "runtime/failures/Dispositions.h"

#include "runtime/base/Files.h"
#include "runtime/base/LoadedModules.h"

#include <cerrno>
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

namespace mpilint::failures {
namespace {

/// The C library's, or that of a sanitizer or a virtual machine which stands before it.
template <class Function> Function *next(std::atomic<Function *> &known, const char *name) {
  if (known == nullptr)
    known = reinterpret_cast<Function *>(dlsym(RTLD_NEXT, name));
  return known;
}

int nextSigaction(int number, const struct sigaction *action, struct sigaction *old) {
  static constinit std::atomic<int (*)(int, const struct sigaction *, struct sigaction *)> known;
  return next(known, "sigaction")(number, action, old);
}

/// Open MPI and UCX install such handlers.
bool belongsToMpi(void (*handler)(int)) {
  const std::string_view name = fileNameOf(moduleAt(handler).path);
  return name.starts_with("libopen-pal") || name.starts_with("libucs") ||
         name.starts_with("libpsm") || name.starts_with("libinfinipath");
}

/// A handler may call `sigaction` too, so none may run while the lock is held.
class SignalSafeLock {
public:
  explicit SignalSafeLock(std::atomic_flag &locked) : locked_(locked) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask_);
    while (locked.test_and_set())
      sched_yield();
  }
  ~SignalSafeLock() {
    locked_.clear();
    pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
  }
  SignalSafeLock(const SignalSafeLock &) = delete;
  SignalSafeLock &operator=(const SignalSafeLock &) = delete;

private:
  std::atomic_flag &locked_;
  sigset_t mask_;
};

} // namespace

Dispositions::Dispositions(Handler handler) : handler_(handler), process_(getpid()) {
  const SignalSafeLock lock(locked_);
  for (Disposition &signal : signals_) {
    if (nextSigaction(signal.number, nullptr, &signal.program) == 0 &&
        belongsToMpi(signal.program.sa_handler))
      signal.ofMpi = signal.program.sa_handler;
    cover(signal);
  }
}

void Dispositions::stop() {
  const SignalSafeLock lock(locked_);
  stopped_ = true;
  for (const Disposition &signal : signals_)
    uncover(signal);
}

Disposition *Dispositions::find(int number) {
  const auto found = std::ranges::find(signals_, number, &Disposition::number);
  return found != signals_.end() ? &*found : nullptr;
}

bool Dispositions::isCovered(const Disposition &signal) const {
  struct sigaction now{};
  return nextSigaction(signal.number, nullptr, &now) == 0 && now.sa_sigaction == handler_;
}

bool Dispositions::uncover(const Disposition &signal) const {
  return isCovered(signal) && nextSigaction(signal.number, &signal.program, nullptr) == 0;
}

void Dispositions::cover(Disposition &signal) const {
  if (stopped_ || signal.program.sa_handler == SIG_IGN ||
      (signal.number == SIGTERM && signal.isProgramsHandler()))
    return;
  struct sigaction action{};
  action.sa_sigaction = handler_;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  if (signal.isProgramsHandler()) {
    action.sa_mask = signal.program.sa_mask;
    action.sa_flags =
        SA_SIGINFO | (signal.program.sa_flags & (SA_ONSTACK | SA_NODEFER | SA_RESTART));
  }
  nextSigaction(signal.number, &action, nullptr);
}

template <class Change> auto Dispositions::asProgram(int number, Change change) {
  Disposition *signal = exists() ? get().find(number) : nullptr;
  if (signal == nullptr)
    return change(nullptr);
  Dispositions &all = get();
  // A child reports nothing. After `vfork` it even shares our memory, so it must write none.
  if (getpid() != all.process_)
    return change(all.uncover(*signal) ? &signal->program : nullptr);

  const SignalSafeLock lock(all.locked_);
  const auto result = change(all.uncover(*signal) ? &signal->program : nullptr);
  const int error = errno;
  nextSigaction(number, nullptr, &signal->program);
  all.cover(*signal);
  errno = error;
  return result;
}

} // namespace mpilint::failures

using namespace mpilint;
using namespace mpilint::failures;

#pragma GCC visibility push(default)
extern "C" {

int sigaction(int number, const struct sigaction *action, struct sigaction *old) noexcept {
  return Dispositions::asProgram(number, [&](const struct sigaction *before) {
    const int result = nextSigaction(number, action, old);
    // Putting it back has added a flag of the C library's.
    if (result == 0 && old != nullptr && before != nullptr)
      old->sa_flags = before->sa_flags;
    return result;
  });
}

// The C library does not implement these through its exported `sigaction`.
#define MPILINT_DEFINE_SIGNAL(Name)                                                                \
  sighandler_t Name(int number, sighandler_t handler) noexcept {                                   \
    static constinit std::atomic<sighandler_t (*)(int, sighandler_t)> known;                       \
    auto *const function = next(known, #Name);                                                     \
    return Dispositions::asProgram(                                                                \
        number, [&](const struct sigaction *) { return function(number, handler); });              \
  }
// NOLINTBEGIN(readability-identifier-naming)
MPILINT_DEFINE_SIGNAL(signal)
MPILINT_DEFINE_SIGNAL(bsd_signal)
MPILINT_DEFINE_SIGNAL(sysv_signal)
MPILINT_DEFINE_SIGNAL(__sysv_signal)
// NOLINTEND(readability-identifier-naming)
}
#pragma GCC visibility pop
