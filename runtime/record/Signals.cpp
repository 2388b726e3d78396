// A handler only unwinds its own stack and waits. The watchdog thread makes the report, and if the
// crash has left it unable to, the handler saves the record and prints a bare one.
#include "runtime/record/Signals.h"

#include "runtime/diagnose/Symbols.h"
#include "runtime/record/Process.h"
#include "runtime/record/Recorder.h"
#include "runtime/record/SafeText.h"
#include "runtime/record/Watchdog.h"

#include <csetjmp>
#include <csignal>
#include <cxxabi.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <ucontext.h>

namespace mpilint::record {

using namespace std::chrono_literals;

namespace {

struct Watched {
  int number;
  std::string_view name;
  struct sigaction previous{};
  bool isProgramsOwn = false; ///< Such a handler may well recover.
  bool installed = false;
};

constinit std::array<Watched, 7> watched{{{SIGSEGV, "SIGSEGV (segmentation fault)"},
                                          {SIGBUS, "SIGBUS (bus error)"},
                                          {SIGFPE, "SIGFPE (arithmetic error)"},
                                          {SIGILL, "SIGILL (illegal instruction)"},
                                          {SIGTRAP, "SIGTRAP (trap)"},
                                          {SIGABRT, "SIGABRT (abort)"},
                                          {SIGTERM, "SIGTERM"}}};

struct Fault {
  const Watched *signal = nullptr;
  std::uint64_t instruction = 0;
  std::uint64_t stackPointer = 0;
  std::optional<std::uint64_t> address;
  std::uint64_t calls = 0; ///< Of the thread, since a handler can be left by longjmp.
};

/// Set while the program's own handler runs.
[[gnu::tls_model("initial-exec")]] constinit thread_local Fault handledFault;

/// Written by the first thread that crashes.
struct Crash {
  std::atomic_flag begun;
  std::atomic<bool> finished = false;
  std::atomic<bool> watchdogFailed = false;
  ThreadRecord *thread = nullptr;
  ThreadRecord stranger; ///< For a thread that never called MPI.
  SafeText text;
  const std::type_info *exception = nullptr;
};
constinit Crash crash;

Fault describeFault(const Watched &signal, const siginfo_t &info, const void *context) {
  Fault fault{.signal = &signal, .address = std::nullopt};
  [[maybe_unused]] const mcontext_t &machine =
      static_cast<const ucontext_t *>(context)->uc_mcontext;
#if defined(__x86_64__)
  fault.instruction = machine.gregs[REG_RIP];
  fault.stackPointer = machine.gregs[REG_RSP];
#elif defined(__aarch64__)
  fault.instruction = machine.pc;
  fault.stackPointer = machine.sp;
#endif
  if (info.si_code > 0 && (signal.number == SIGSEGV || signal.number == SIGBUS))
    fault.address = reinterpret_cast<std::uintptr_t>(info.si_addr);
  fault.calls = threadState.record != nullptr ? threadState.record->calls : 0;
  return fault;
}

[[gnu::tls_model("initial-exec")]] constinit thread_local sigjmp_buf *unwindEscape = nullptr;

/// The unwinder follows whatever a smashed stack holds, and can fault in turn.
void captureStackSafely(ThreadRecord &thread, std::uint64_t firstAddress) {
  sigjmp_buf escape;
  if (sigsetjmp(escape, 1) == 0) {
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    unwindEscape = &escape;
    pthread_sigmask(SIG_UNBLOCK, &faults, nullptr);
    captureStack(thread, firstAddress);
    siglongjmp(escape, 1);
  }
  unwindEscape = nullptr;
  thread.stackCalls = thread.calls;
}

void reportFromWatchdog() {
  if (crash.thread == &crash.stranger) {
    live.forEach<ThreadRecord>(placement.localRank, ChunkKind::Thread,
                               [](const ThreadRecord &) { ++crash.stranger.index; });
    live.self->incident.thread = crash.stranger.index;
    *allocateChunk<ThreadRecord>(ChunkKind::Thread) = crash.stranger;
  }
  if (crash.exception != nullptr)
    live.self->incident.text.assign(
        fmt::format("did not catch an exception of type '{}'", demangle(crash.exception->name())));
  recordModules();
  reportFatal(crash.thread->current.phase == Phase::Outside ? reachFromOutside(crash.thread)
                                                            : Reach::Folder);
  crash.finished = true;
}

void reportBarely() {
  const Claim::State state = live.control->fatal.state;
  if (state.stage == Claim::Printed)
    return;
  live.control->fatal.state = {placement.node, Claim::Printed};
  SafeText text;
  text << "mpi-lint: error: rank " << placement.rank << " on " << live.file->header().host.view()
       << " " << crash.text.view() << " [" << checkName(IncidentKind::Signal) << "]\n"
       << "  Its memory is too damaged to say more from inside. Full record: mpi-lint report ";
  if (RunFolder(live.runFolder).save(live.file->bytes())) {
    live.file->remove();
    text << live.runFolderName;
  }
  writeAll(STDERR_FILENO, (text << "\n").view());
}

void reportCrash(const Fault &fault) {
  if (crash.begun.test_and_set()) {
    if (isWatchdog())
      crash.watchdogFailed = true;
    sleepUntil([] { return false; }, 2 * reportLimit());
    return;
  }
  constexpr std::uint64_t nearby = 64 * kibibyte;
  crash.text << "crashed with " << fault.signal->name;
  if (fault.address && *fault.address - fault.stackPointer + nearby < 2 * nearby)
    crash.text << ": its stack has overflowed";
  else if (fault.address)
    crash.text << " at address " << Hex{*fault.address};
  if (fault.signal->number == SIGABRT)
    crash.exception = abi::__cxa_current_exception_type();

  crash.thread = threadState.record;
  if (crash.thread == nullptr) {
    crash.thread = &crash.stranger;
    crash.stranger.systemId = gettid();
  }
  recordIncident(crash.exception != nullptr ? IncidentKind::UncaughtException
                                            : IncidentKind::Signal,
                 crash.text.view(), *crash.thread);
  captureStackSafely(*crash.thread, fault.instruction + 1);
  live.self->state = RankState::Crashed;
  if (runOnWatchdog(reportFromWatchdog))
    sleepUntil([] { return crash.finished || crash.watchdogFailed; }, reportLimit() + 2s);
  if (!crash.finished)
    reportBarely();
}

void saveOnTermination() {
  NodeControl &control = *live.control;
  // A launcher that ends the job after our report, or after MPI_Abort, is no news.
  if (control.isEnding())
    return;
  if (Claim::Stage open = Claim::Open;
      !control.saving.compare_exchange_strong(open, Claim::Gathering)) {
    // The launcher may kill all as soon as one has died.
    sleepUntil([&] { return control.saving == Claim::Printed; }, 5s);
    return;
  }
  live.file->header().terminatedBy = SIGTERM;
  if (const RunFolder folder(live.runFolder); folder.save(live.file->bytes())) {
    live.file->remove();
    SafeText text;
    text << "mpi-lint: note: ended by SIGTERM; to see where the ranks were: mpi-lint report "
         << live.runFolderName << "\n";
    if (placement.node == 0)
      writeAll(STDERR_FILENO, text.view());
  }
  control.saving = Claim::Printed;
}

void onSignal(int number, siginfo_t *info, void *context);

bool isOurs(int number) {
  struct sigaction now{};
  return sigaction(number, nullptr, &now) == 0 && now.sa_sigaction == onSignal;
}

/// True if the signal is now left to kill the process.
bool callProgramsHandler(const Watched &signal, siginfo_t *info, void *context) {
  if ((signal.previous.sa_flags & SA_RESETHAND) != 0)
    std::signal(signal.number, SIG_DFL);
  if ((signal.previous.sa_flags & SA_SIGINFO) != 0)
    signal.previous.sa_sigaction(signal.number, info, context);
  else
    signal.previous.sa_handler(signal.number);
  struct sigaction now{};
  sigset_t pending;
  sigaction(signal.number, nullptr, &now);
  sigpending(&pending);
  return now.sa_handler == SIG_DFL && sigismember(&pending, signal.number) == 1;
}

void onSignal(int number, siginfo_t *info, void *context) {
  if (unwindEscape != nullptr && number == SIGSEGV)
    siglongjmp(*unwindEscape, 1);
  const int savedError = errno;
  const Watched &signal = *std::ranges::find(watched, number, &Watched::number);
  const Fault fault = describeFault(signal, *info, context);
  if (signal.isProgramsOwn) {
    handledFault = fault;
    const bool isFatal = callProgramsHandler(signal, info, context);
    handledFault.signal = nullptr;
    if (isFatal && live.isWatchedProcess())
      reportCrash(fault);
    return;
  }

  if (live.isWatchedProcess()) {
    if (number == SIGTERM)
      saveOnTermination();
    else if (live.self->state != RankState::Aborted && !crash.finished)
      reportCrash(handledFault.signal != nullptr && handledFault.calls == fault.calls ? handledFault
                                                                                      : fault);
  }
  // A fault happens again when its instruction is retried, now with the handler from before.
  sigaction(number, &signal.previous, nullptr);
  if (info->si_code <= 0 || number == SIGTRAP)
    raise(number);
  errno = savedError;
}

/// Open MPI and UCX install handlers that print a trace and never recover.
bool belongsToMpi(const struct sigaction &action) {
  Dl_info info{};
  if (dladdr(reinterpret_cast<void *>(action.sa_handler), &info) == 0)
    return false;
  const std::string name = std::filesystem::path(info.dli_fname).filename();
  return name.starts_with("libopen-pal") || name.starts_with("libucs") ||
         name.starts_with("libpsm") || name.starts_with("libinfinipath");
}

} // namespace

void installSignalHandlers() {
  // The unwinder sets itself up on first use, which a handler should not have to do.
  captureStack(crash.stranger, 0);
  for (Watched &signal : watched) {
    sigaction(signal.number, nullptr, &signal.previous);
    signal.isProgramsOwn = signal.previous.sa_handler != SIG_DFL && !belongsToMpi(signal.previous);
    if (signal.previous.sa_handler == SIG_IGN || (signal.isProgramsOwn && signal.number == SIGTERM))
      continue;
    struct sigaction action{};
    action.sa_sigaction = onSignal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    if (signal.isProgramsOwn) {
      action.sa_mask = signal.previous.sa_mask;
      action.sa_flags |= signal.previous.sa_flags & (SA_NODEFER | SA_RESTART);
    }
    signal.installed = sigaction(signal.number, &action, nullptr) == 0;
  }
}

void removeSignalHandlers() {
  for (const Watched &signal : watched)
    if (signal.installed && isOurs(signal.number))
      sigaction(signal.number, &signal.previous, nullptr);
}

bool reportHandledCrash() {
  // A handler asks for its rank, say, but after more calls than that it has been left.
  const std::uint64_t calls = threadState.record != nullptr ? threadState.record->calls : 0;
  if (handledFault.signal == nullptr || calls - handledFault.calls > 1 || crash.finished)
    return false;
  reportCrash(handledFault);
  return true;
}

Reach reachFromOutside(const ThreadRecord *own) {
  bool othersInMpi = false;
  live.forEach<ThreadRecord>(
      placement.localRank, ChunkKind::Thread, [&](const ThreadRecord &thread) {
        othersInMpi |= &thread != own && thread.current.phase != Phase::Outside;
      });
  return othersInMpi && !placement.threadMultiple ? Reach::Folder : Reach::Mpi;
}

} // namespace mpilint::record
