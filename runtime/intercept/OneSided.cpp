// Calls that can block for another rank and have no form that we could poll. They are recorded, so
// that a report finds the thread in them.
#include "runtime/intercept/Lifetime.h"
#include "runtime/intercept/Wrap.h"
#include "runtime/record/Patience.h"

namespace mpilint {
namespace {

template <class Invoked> int onBlocking(const Invoked &invoked) {
  if (!following)
    return invoked.callNative();
  const CallScope scope(Invoked::call, invoked.returnAddress);
  return invoked.callNative();
}

template <class Invoked> int onWindowWait(const Invoked &invoked) {
  if (!following)
    return invoked.callNative();
  const CallScope scope(Invoked::call, invoked.returnAddress);
  for (Patience patience;; patience.pause()) {
    int done = 0;
    const int result = PMPI_Win_test(invoked.template get<Role::Win>(), &done);
    if (result != MPI_SUCCESS || done != 0)
      return result;
  }
}

} // namespace
} // namespace mpilint

MPILINT_DEFINE(mpilint::onBlocking, MPI_Win_lock, Win_lock, 4)
MPILINT_DEFINE(mpilint::onBlocking, MPI_Win_lock_all, Win_lock_all, 2)
MPILINT_DEFINE(mpilint::onBlocking, MPI_Win_unlock, Win_unlock, 2)
MPILINT_DEFINE(mpilint::onBlocking, MPI_Win_unlock_all, Win_unlock_all, 1)
MPILINT_DEFINE(mpilint::onBlocking, MPI_Win_flush, Win_flush, 2)
MPILINT_DEFINE(mpilint::onBlocking, MPI_Win_flush_all, Win_flush_all, 1)
MPILINT_DEFINE(mpilint::onBlocking, MPI_Win_start, Win_start, 3)
MPILINT_DEFINE(mpilint::onBlocking, MPI_Win_complete, Win_complete, 1)
MPILINT_DEFINE(mpilint::onBlocking, MPI_Buffer_detach, Buffer_detach, 2)
MPILINT_DEFINE(mpilint::onWindowWait, MPI_Win_wait, Win_wait, 1)
