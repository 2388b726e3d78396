#include "runtime/recorder/Unwind.h"

#include "runtime/recorder/Python.h"
#include "runtime/recorder/Sleep.h"

#include <csetjmp>
#include <csignal>
#include <unwind.h>

/// As `_Unwind_Backtrace`, but its unwind table says that it was called with those registers.
extern "C" _Unwind_Reason_Code
mpilint_backtrace_from(_Unwind_Trace_Fn visit, void *data,
                       const mpilint::recorder::SavedRegisters *from);
#ifdef __x86_64__
asm(R"(
  .pushsection .text
  .globl mpilint_backtrace_from
  .hidden mpilint_backtrace_from
  .type mpilint_backtrace_from, @function
mpilint_backtrace_from:
  .cfi_startproc
  push %rbx
  mov %rdx, %rbx
  .cfi_remember_state
  .cfi_def_cfa %rbx, 0
  .cfi_offset %rip, 0
  .cfi_offset %rsp, 8
  .cfi_offset %rbp, 16
  .cfi_offset %rbx, 24
  .cfi_offset %r12, 32
  .cfi_offset %r13, 40
  .cfi_offset %r14, 48
  .cfi_offset %r15, 56
  call *_Unwind_Backtrace@GOTPCREL(%rip)
  pop %rbx
  .cfi_restore_state
  ret
  .cfi_endproc
  .size mpilint_backtrace_from, . - mpilint_backtrace_from
  .popsection
)");
#endif

namespace mpilint::recorder {
namespace {

[[gnu::tls_model("initial-exec")]] constinit thread_local sigjmp_buf *escape = nullptr;

void walk(ThreadRecord &thread, std::uint64_t firstAddress, const SavedRegisters *from) {
  struct Walk {
    ThreadRecord &thread;
    std::uint64_t firstAddress;
    std::uint32_t depth = 0;
    std::uint64_t lastAddress = 0;
    std::uint64_t lastStackPointer = 0;

    /// A function's part of the stack is known only once the walk is at its caller.
    void noteSleepingFrame(std::uint64_t address, std::uint64_t stackPointer) {
      if (thread.sleepingCount < thread.sleeping.size())
        if (const auto found = findSleepingFrame(lastAddress, lastStackPointer, stackPointer))
          thread.sleeping[thread.sleepingCount++] = found->slot;
      lastAddress = address;
      lastStackPointer = stackPointer;
    }
  } walk{thread, firstAddress};
  const auto visit = [](_Unwind_Context *context, void *data) {
    Walk &state = *static_cast<Walk *>(data);
    int interrupted = 0;
    // Readers take every address for the one after a call.
    std::uint64_t address = _Unwind_GetIPInfo(context, &interrupted);
    address += interrupted != 0 ? 1 : 0;
    if (address == 0)
      return _URC_END_OF_STACK;
    if (address == state.firstAddress)
      state.depth = 0, state.firstAddress = 0;
    state.thread.stack[state.depth++] = address;
    // A stack that is broken further out must not cost us this much.
    state.thread.stackDepth = state.depth;
    state.noteSleepingFrame(address, _Unwind_GetCFA(context));
    return state.depth < stackCapacity ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  thread.stackDepth = thread.sleepingCount = 0;
  if (from == nullptr)
    _Unwind_Backtrace(visit, &walk);
#ifdef __x86_64__
  else
    mpilint_backtrace_from(visit, &walk, from);
#endif
}

/// A fault ends `action` early. The stack of a fiber may end in any bytes at all.
template <class Action> void guarded(Action action) {
  sigjmp_buf here;
  sigjmp_buf *const outer = escape;
  sigset_t faults;
  sigset_t before;
  sigemptyset(&faults);
  sigaddset(&faults, SIGSEGV);
  pthread_sigmask(SIG_UNBLOCK, &faults, &before);
  if (sigsetjmp(here, 0) == 0) {
    escape = &here;
    action();
  }
  escape = outer;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void finishStack(ThreadRecord &thread, int systemId) {
  thread.stackDepth = addPythonFrames(thread.stack, thread.stackDepth, systemId);
  // Only once it is whole, since another rank saves the record as soon as it sees this.
  shared(thread.stackCalls).store(thread.calls, std::memory_order_release);
}

} // namespace

void captureStack(ThreadRecord &thread, std::uint64_t firstAddress) {
  walk(thread, firstAddress, nullptr);
  finishStack(thread, 0);
}

void captureStackSafely(ThreadRecord &thread, std::uint64_t firstAddress,
                        const SavedRegisters *from) {
  guarded([&] { walk(thread, firstAddress, from); });
  finishStack(thread, thread.systemId);
}

std::size_t unwindSafely(std::span<UnwoundFrame> out) {
  struct Walk {
    std::span<UnwoundFrame> out;
    volatile std::size_t count = 0;
  } walk{out};
  const auto visit = [](_Unwind_Context *context, void *data) {
    constexpr int framePointer = 6;
    Walk &state = *static_cast<Walk *>(data);
    const std::size_t count = state.count;
    state.out[count] = {_Unwind_GetIP(context), _Unwind_GetCFA(context),
                        _Unwind_GetGR(context, framePointer)};
    // Past a signal's frame lies another stack, or another place each time.
    if (int interrupted = 0; _Unwind_GetIPInfo(context, &interrupted) == 0 || interrupted != 0)
      return _URC_END_OF_STACK;
    state.count = count + 1;
    return count + 1 < state.out.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  guarded([&] { _Unwind_Backtrace(visit, &walk); });
  return walk.count;
}

std::uintptr_t functionAround(std::uintptr_t returnAddress) {
  return reinterpret_cast<std::uintptr_t>(
      _Unwind_FindEnclosingFunction(reinterpret_cast<void *>(returnAddress)));
}

void leaveFailedUnwind() {
  if (escape != nullptr)
    siglongjmp(*escape, 1);
}

} // namespace mpilint::recorder
