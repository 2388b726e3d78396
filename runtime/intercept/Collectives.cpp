#include "runtime/intercept/Wrap.h"

template <class Invoked> static int onCollective(const Invoked &invoked) {
  return invoked.callNative();
}

#define MPILINT_COLLECTIVE_CALL(...) MPILINT_WRAP(onCollective, __VA_ARGS__)
#include <mpilint/Calls.def>
