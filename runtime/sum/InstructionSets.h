// Chooses among the forms of a vector function that Highway has compiled. Highway's own chooser is
// in its shared library, which spends milliseconds on calibrating a timer whenever it is loaded.
#pragma once

#include "runtime/base/Layers.h"

#include <array>
#include <cstdint>

namespace mpilint::sum {

/// Each includes those before it.
enum class InstructionSet : std::uint8_t { Baseline, Sse4, Avx2, Avx512 };

inline InstructionSet widestInstructionSet() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("sse4.2") || !__builtin_cpu_supports("pclmul") ||
      !__builtin_cpu_supports("aes"))
    return InstructionSet::Baseline;
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2"))
    return InstructionSet::Sse4;
  if (!__builtin_cpu_supports("avx512vl") || !__builtin_cpu_supports("avx512dq") ||
      !__builtin_cpu_supports("avx512bw"))
    return InstructionSet::Avx2;
  return InstructionSet::Avx512;
#else
  return InstructionSet::Baseline;
#endif
}

/// Any narrower one gives the same bits.
inline InstructionSet instructionSet = widestInstructionSet();

/// A form is null if it was not compiled, as where the baseline is wider.
template <class Function>
Function *chooseForm(Function *baseline, const std::array<Function *, 3> &wider) {
  for (auto set = static_cast<std::size_t>(instructionSet); set != 0; --set)
    if (wider[set - 1] != nullptr)
      return wider[set - 1];
  return baseline;
}

} // namespace mpilint::sum

/// For use after <hwy/highway.h>, under `#if HWY_ONCE`.
#define MPILINT_DISPATCH(Name)                                                                     \
  chooseForm(&HWY_STATIC_DISPATCH(Name),                                                           \
             {HWY_CHOOSE_SSE4(Name), HWY_CHOOSE_AVX2(Name), HWY_CHOOSE_AVX3(Name)})
