// Calls that can block for another rank, though not one that we could name. They are recorded, so
// that a report finds the thread in them.
#include "runtime/intercept/Lifetime.h"
#include "runtime/intercept/Wrap.h"
#include "runtime/record/Patience.h"

namespace mpilint {
namespace {

int waitForWindow(MPI_Win window) {
  for (Patience patience;; patience.pause()) {
    int done = 0;
    const int result = PMPI_Win_test(window, &done);
    if (result != MPI_SUCCESS || done != 0)
      return result;
  }
}

template <class Invoked> int onOpaque(const Invoked &invoked) {
  if (!following)
    return invoked.callNative();
  const CallScope scope(Invoked::call, invoked.caller);
  // The only one with a form that can be polled.
  if constexpr (Invoked::call == Call::Win_wait)
    return waitForWindow(invoked.template get<Role::Win>());
  else
    return invoked.callNative();
}

} // namespace
} // namespace mpilint

#define MPILINT_OPAQUE_CALL(...) MPILINT_WRAP(mpilint::onOpaque, __VA_ARGS__)
#include <mpilint/Calls.def>
