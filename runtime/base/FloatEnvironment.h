// Puts IEEE arithmetic in force for a scope, whatever the program has set.
#pragma once

#include "runtime/base/Layers.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace mpilint::base {

/// Round to nearest, with subnormals and without traps. Linking with -ffast-math turns subnormals
/// off for a whole process. The flags that our intermediate steps raise are dropped at the end.
class DefaultFloatEnvironment {
public:
  DefaultFloatEnvironment(const DefaultFloatEnvironment &) = delete;
  DefaultFloatEnvironment &operator=(const DefaultFloatEnvironment &) = delete;

#ifdef __x86_64__
  // <cfenv> would save the x87 unit too, which takes longer than a small reduction.
  DefaultFloatEnvironment() : saved_(_mm_getcsr()) {
    if ((saved_ & ~_MM_EXCEPT_MASK) != _MM_MASK_MASK)
      _mm_setcsr(_MM_MASK_MASK);
  }
  // Writing the same value again is quicker than reading it.
  ~DefaultFloatEnvironment() { _mm_setcsr(saved_); }

private:
  unsigned saved_;
#else
  DefaultFloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }

private:
  std::fenv_t saved_;
#endif
};

} // namespace mpilint::base
