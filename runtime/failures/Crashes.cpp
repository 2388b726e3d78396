#include "runtime/failures/Crashes.h"

#include "runtime/waiting/Watchdog.h"

#include <dlfcn.h>
#include <ucontext.h>

namespace mpilint::failures {
namespace {

/// Set while the program's own handler runs, and afterwards if that leaves the signal to kill.
[[gnu::tls_model("initial-exec")]] constinit thread_local Fault handledFault;

Fault describeFault(const Disposition &signal, const siginfo_t &info, const void *context) {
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

void saveOnTermination() {
  NodeControl &control = *live().control;
  // A launcher that ends the job after our report, or after MPI_Abort, is no news.
  if (control.isEnding())
    return;
  if (Claim::Stage open = Claim::Open;
      !control.saving.compare_exchange_strong(open, Claim::Gathering)) {
    // The launcher may kill all as soon as one has died.
    sleepUntil([&] { return control.saving == Claim::Printed; }, 5s);
    return;
  }
  live().file->header().terminatedBy = SIGTERM;
  if (const RunFolder folder(live().runFolder.c_str()); folder.save(live().file->bytes())) {
    live().file->remove();
    SafeText text;
    text << "mpi-lint: note: ended by SIGTERM; to see where the ranks were: mpi-lint report "
         << live().runFolderName << "\n";
    if (placement().node == 0)
      writeAll(STDERR_FILENO, text.view());
  }
  control.saving = Claim::Printed;
}

void callProgramsHandler(Disposition &signal, siginfo_t *info, void *context) {
  const struct sigaction action = signal.program;
  if ((action.sa_flags & SA_RESETHAND) != 0)
    signal.program.sa_handler = SIG_DFL;
  if ((action.sa_flags & SA_SIGINFO) != 0)
    action.sa_sigaction(signal.number, info, context);
  else
    action.sa_handler(signal.number);
}

/// The runtime has a C++ library of its own, which knows nothing of the program's exceptions.
const std::type_info *currentException() {
  // Only `abort` leads here, so the loader is not in the middle of anything on this thread.
  void *function = dlsym(RTLD_DEFAULT, "__cxa_current_exception_type");
  return function != nullptr ? reinterpret_cast<const std::type_info *(*)()>(function)() : nullptr;
}

} // namespace

Crashes::Crashes() {
  // The unwinder sets itself up on first use, which a handler should not have to do.
  captureStack(stranger_, 0);
  dispositions_.emplace(onSignal);
  // A sanitizer ends the process with a system call of its own.
  if (void *function = dlsym(RTLD_DEFAULT, "__sanitizer_set_death_callback"))
    reinterpret_cast<void (*)(void (*)())>(function)(onSanitizerDeath);
  dlerror();
}

void Crashes::onSanitizerDeath() {
  if (isUnexplained() && !get().reportHandledCrash() && !get().finished_)
    get().report({});
}

void Crashes::onSignal(int number, siginfo_t *info, void *context) {
  if (number == SIGSEGV)
    leaveFailedUnwind();
  Dispositions &dispositions = Dispositions::get();
  Disposition &signal = *dispositions.find(number);
  // Then a handler that replaced ours is passing the signal on, to what it takes for a handler.
  if (number == SIGTERM && !dispositions.isCovered(signal))
    return;
  const Fault fault = describeFault(signal, *info, context);
  if (signal.isProgramsHandler()) {
    handledFault = fault;
    callProgramsHandler(signal, info, context);
    if (signal.isProgramsHandler())
      handledFault.signal = nullptr;
    return;
  }

  const int savedError = errno;
  if (isCheckedProcess()) {
    if (number == SIGTERM)
      saveOnTermination();
    else if (live().self->state != RankState::Aborted && !get().finished_)
      get().report(handledFault.signal != nullptr && handledFault.calls == fault.calls
                       ? handledFault
                       : fault);
  }
  // A fault happens again when its instruction is retried, now with the program's disposition.
  dispositions.uncover(signal);
  if (info->si_code <= 0 || number == SIGTRAP)
    raise(number);
  errno = savedError;
}

void Crashes::report(const Fault &fault) {
  if (begun_.test_and_set()) {
    if (Watchdog::get().isCurrentThread())
      watchdogFailed_ = true;
    sleepUntil([] { return false; }, 3 * reportLimit());
    return;
  }
  constexpr std::uint64_t nearby = 64 * kibibyte;
  IncidentKind kind = fault.signal != nullptr ? IncidentKind::Signal : IncidentKind::Sanitizer;
  if (fault.signal != nullptr)
    text_ << "crashed with " << fault.signal->name;
  else
    text_ << "was ended by a sanitizer, whose report is above";
  if (fault.address && *fault.address - fault.stackPointer + nearby < 2 * nearby)
    text_ << ": its stack has overflowed";
  else if (fault.address)
    text_ << " at address " << Hex{*fault.address};
  if (fault.signal != nullptr && fault.signal->number == SIGABRT)
    exception_ = currentException();
  if (exception_ != nullptr)
    kind = IncidentKind::UncaughtException;

  thread_ = threadState.record;
  if (thread_ == nullptr) {
    thread_ = &stranger_;
    stranger_.systemId = gettid();
  }
  recordIncident(kind, text_.view(), *thread_);
  captureStackSafely(*thread_, fault.instruction + 1);
  live().self->state = RankState::Crashed;

  Claim &claim = live().control->fatal;
  if (Watchdog::get().run([] { get().reportFromWatchdog(); })) {
    // If it has not even begun by then, it is waiting for a lock that the crash left held.
    const auto isOver = [&] { return finished_ || watchdogFailed_; };
    if (sleepUntil([&] { return isOver() || live().control->isEnding(); }, 3s))
      sleepUntil(isOver, reportLimit() + 2s);
  }
  if (!finished_ && !claim.isPrinted()) {
    claim.state = {placement().node, Claim::Committed};
    publishAlone();
    claim.state = {placement().node, Claim::Printed};
  }
  finished_ = true;
}

void Crashes::reportFromWatchdog() {
  if (thread_ == &stranger_) {
    live().forEach<ThreadRecord>(placement().localRank, ChunkKind::Thread,
                                 [&](const ThreadRecord &) { ++stranger_.index; });
    live().self->incident.thread = stranger_.index;
    *live().allocateChunk<ThreadRecord>(ChunkKind::Thread) = stranger_;
  }
  if (exception_ != nullptr)
    live().self->incident.text.assign(
        (SafeText() << uncaughtTypePrefix << exception_->name()).view());
  live().recordModules();
  reportFatal(thread_->current.phase == Phase::Outside ? reachFromOutside(thread_) : Reach::Folder);
  finished_ = true;
}

bool Crashes::reportHandledCrash() {
  // A handler asks for its rank, say, but after more calls than that it has been left.
  const std::uint64_t calls = threadState.record != nullptr ? threadState.record->calls : 0;
  if (handledFault.signal == nullptr || calls - handledFault.calls > 1 || finished_)
    return false;
  report(handledFault);
  return true;
}

bool isUnexplained() {
  return isCheckedProcess() && live().self->state == RankState::Running &&
         !live().control->isEnding();
}

Reach reachFromOutside(const ThreadRecord *own) {
  bool othersInMpi = false;
  live().forEach<ThreadRecord>(
      placement().localRank, ChunkKind::Thread, [&](const ThreadRecord &thread) {
        othersInMpi |= &thread != own && thread.current.phase != Phase::Outside;
      });
  return othersInMpi && !placement().threadMultiple ? Reach::Folder : Reach::Mpi;
}

} // namespace mpilint::failures
