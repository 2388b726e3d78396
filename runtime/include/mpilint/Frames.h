// What instrumented code and the runtime agree on: the frame array and the calls that maintain it.
#pragma once

#include <cstdint>

namespace mpilint {

/// A hash of a compiled function's name, file and call sites. No address enters it.
using FunctionId = std::uint32_t;
/// A hash of a branch's function, file and place.
using BranchId = std::uint32_t;

/// One live function and the call that it is making. It names a constant record in a site table.
struct FrameWord {
  static constexpr std::uint16_t returned = 0;
  static constexpr std::uint16_t noCallYet = 1;

  /// The only field that instrumented code writes: `siteCode` before a call, `returned` at the end.
  /// A function whose codes all fit one byte writes only that byte.
  std::uint16_t site = returned;
  std::uint16_t detached = 0; ///< The stack holds more between this frame and the one before.
  FunctionId function = 0;
};

/// In the program's data, one for each function or counted branch that may sleep. All threads share
/// it. While `pace` has its top bit set, the code calls no hook, and a function takes a copy of
/// this on its own stack for the word of its `OwnFrame`.
struct alignas(8) SleepState {
  static constexpr std::uint32_t asleep = 0xd07a0000;
  /// What a function that may sleep takes of the stack.
  static constexpr unsigned leastStackBytes = 32;
  static constexpr unsigned mostVariableBytes = 4096;

  std::uint32_t pace = 0; ///< Its other values are the runtime's.
  std::uint32_t id = 0;
};

/// Among the variables of a function that may sleep.
struct OwnFrame {
  FrameWord word;
  /// Tells it from one that a call at another depth has left behind when it threw.
  std::uintptr_t stackTop = 0;
};

constexpr unsigned siteCode(unsigned index, bool callsMpi) {
  return (2 * (index + 1)) + (callsMpi ? 1 : 0);
}
constexpr bool isCall(unsigned code) { return code > FrameWord::noCallYet; }
constexpr unsigned siteIndex(unsigned code) { return (code / 2) - 1; }
constexpr bool callsMpi(unsigned code) { return isCall(code) && code % 2 == 1; }

/// Where frames that are not recorded write their sites: a cache line picked by stack address, so
/// that threads seldom share one.
inline constexpr unsigned scratchLineBytes = 64;
inline constexpr unsigned scratchLineBits = 6;
inline constexpr unsigned scratchStackShift = 16;
inline constexpr std::uint64_t goldenRatio = 0x9E3779B97F4A7C15;

} // namespace mpilint

// Instrumented code refers to these weakly, so it links and runs without the runtime.
#pragma GCC visibility push(default)
extern "C" {
/// Pushes a frame. `stackTop` is the stack pointer from before the function was called, and
/// `stackBottom` the one with which it calls others.
mpilint::FrameWord *mpilint_enter(mpilint::FunctionId function, std::uintptr_t stackTop,
                                  std::uintptr_t stackBottom);
/// The same for a function that may sleep.
mpilint::FrameWord *mpilint_enter_or_sleep(mpilint::SleepState *function, std::uintptr_t stackTop,
                                           std::uintptr_t stackBottom);
/// Drops the frames that an exception or a `longjmp` has left above `frame`.
void mpilint_resume(mpilint::FrameWord *frame);
/// Counts one outcome: 0 or 1 for a condition, the value for a `switch`.
void mpilint_branch(mpilint::BranchId branch, std::uint32_t way);
void mpilint_branch_or_sleep(mpilint::SleepState *branch, std::uint32_t way);
/// Tells how many bytes the buffers of the MPI call that follows hold at most; 0 if unknown.
void mpilint_buffers(std::uint32_t send, std::uint32_t receive);
}
#pragma GCC visibility pop
