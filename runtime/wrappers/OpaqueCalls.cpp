// Calls that can block for another rank, though not one that we could name. They are recorded, so
// that a report finds the thread in them.
#include "runtime/waiting/WaitLoop.h"
#include "runtime/wrappers/Intercepted.h"

namespace mpilint::wrappers {
namespace {

int onOpaque(const Intercepted &intercepted) {
  const CallScope scope(intercepted.call, intercepted.caller);
  // The only one that can be polled while our reductions need this thread.
  if (intercepted.call == Call::Win_wait) {
    for (WaitLoop loop; reductionsPending(); loop.pause()) {
      int done = 0;
      const int result = PMPI(Win_test)(intercepted.arguments.get<MPI_Win>(Role::Win), &done);
      if (result != MPI_SUCCESS || done != 0)
        return result;
    }
  }
  return intercepted.callNative();
}

} // namespace
} // namespace mpilint::wrappers

#define MPILINT_OPAQUE_CALL(...) MPILINT_INTERCEPT(onOpaque, __VA_ARGS__)
#include <mpilint/Calls.def>
