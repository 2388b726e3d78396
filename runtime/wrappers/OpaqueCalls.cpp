// Calls that can block for another rank, though not one that we could name. They are recorded, so
// that a report finds the thread in them.
#include "runtime/wrappers/Intercepted.h"

namespace mpilint::wrappers {
namespace {

int onOpaque(const Intercepted &intercepted) {
  const CallScope scope(intercepted.call, intercepted.caller);
  return intercepted.callNative();
}

} // namespace
} // namespace mpilint::wrappers

#define MPILINT_OPAQUE_CALL(...) MPILINT_INTERCEPT(onOpaque, __VA_ARGS__)
#include <mpilint/Calls.def>
