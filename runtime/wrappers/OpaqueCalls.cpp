// Calls that can block for another rank, though not one that we could name. They are recorded, so
// that a report finds the thread in them.
#include "runtime/waiting/LibraryWait.h"
#include "runtime/waiting/WaitLoop.h"
#include "runtime/wrappers/Wrap.h"

namespace mpilint::wrappers {
namespace {

template <class Invoked> [[gnu::noinline]] int onOpaque(const Invoked &invoked) {
  if (!isFollowing())
    return invoked.callNative();
  const CallScope scope(Invoked::call, invoked.caller);
  // The only one that can be polled while our reductions need this thread.
  if constexpr (Invoked::call == Call::Win_wait) {
    for (WaitLoop loop; reductionsPending(); loop.pause()) {
      int done = 0;
      const int result = PMPI(Win_test)(invoked.template get<Role::Win>(), &done);
      if (result != MPI_SUCCESS || done != 0)
        return result;
    }
  }
  const LibraryWait wait;
  return invoked.callNative();
}

} // namespace
} // namespace mpilint::wrappers

#define MPILINT_OPAQUE_CALL(...) MPILINT_WRAP(onOpaque, __VA_ARGS__)
#include <mpilint/Calls.def>
