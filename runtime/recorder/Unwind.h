// Puts a thread's return addresses, sleeping frames and Python frames into its record. Nothing here
// allocates.
#pragma once

#include "runtime/record/Layout.h"

#include <span>

namespace mpilint::recorder {

/// What an unwinder needs to start from a frame of another thread.
struct SavedRegisters {
#ifdef __x86_64__
  /// The registers that calls preserve. They hold for as long as the calling function runs.
  [[gnu::always_inline]] void save() {
    asm volatile("lea 1f(%%rip), %%rax; mov %%rax, 0(%1); mov %%rsp, 8(%1); mov %%rbp, 16(%1);"
                 "mov %%rbx, 24(%1); mov %%r12, 32(%1); mov %%r13, 40(%1); mov %%r14, 48(%1);"
                 "mov %%r15, 56(%1); 1:"
                 : "=m"(words)
                 : "r"(words.data())
                 : "rax");
  }
  std::array<std::uint64_t, 8> words;
#else
  void save() {}
#endif
};

/// Unwinds the calling thread, from the frame that `firstAddress` lies in if there is one.
void captureStack(ThreadRecord &thread, std::uint64_t firstAddress);

/// The same for a stack that may be smashed, or for that of another thread which stands still below
/// `from`. It needs a handler for SIGSEGV that calls `leaveFailedUnwind`.
void captureStackSafely(ThreadRecord &thread, std::uint64_t firstAddress,
                        const SavedRegisters *from = nullptr);

struct UnwoundFrame {
  std::uint64_t address;      ///< At which its function goes on.
  std::uint64_t stackPointer; ///< Before the call that it is making.
  std::uint64_t framePointer; ///< Whatever that register holds. Only on x86-64.
};

/// Fills `out` from the calling thread's stack, under the same guard, and gives the count.
std::size_t unwindSafely(std::span<UnwoundFrame> out);

/// Where the function starts that goes on at this address; 0 if it has no unwind table.
std::uintptr_t functionAround(std::uintptr_t returnAddress);

/// Returns only if the calling thread is in neither of those.
void leaveFailedUnwind();

} // namespace mpilint::recorder
