#include "runtime/recorder/Unwind.h"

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
    return state.depth < stackCapacity ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  thread.stackDepth = 0;
  if (from == nullptr)
    _Unwind_Backtrace(visit, &walk);
#ifdef __x86_64__
  else
    mpilint_backtrace_from(visit, &walk, from);
#endif
}

/// Only once it is whole, since another rank saves the record as soon as it sees this.
void markCurrent(ThreadRecord &thread) {
  shared(thread.stackCalls).store(thread.calls, std::memory_order_release);
}

} // namespace

void captureStack(ThreadRecord &thread, std::uint64_t firstAddress) {
  walk(thread, firstAddress, nullptr);
  markCurrent(thread);
}

void captureStackSafely(ThreadRecord &thread, std::uint64_t firstAddress,
                        const SavedRegisters *from) {
  sigjmp_buf here;
  if (sigsetjmp(here, 1) == 0) {
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    escape = &here;
    pthread_sigmask(SIG_UNBLOCK, &faults, nullptr);
    walk(thread, firstAddress, from);
    siglongjmp(here, 1);
  }
  escape = nullptr;
  markCurrent(thread);
}

void leaveFailedUnwind() {
  if (escape != nullptr)
    siglongjmp(*escape, 1);
}

} // namespace mpilint::recorder
