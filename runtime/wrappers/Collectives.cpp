// The exported wrappers of all collectives.
#include "runtime/agreement/Communicators.h"
#include "runtime/recorder/LiveHandles.h"
#include "runtime/reductions/Engine.h"
#include "runtime/wrappers/ControlCollectives.h"
#include "runtime/wrappers/DataCollectives.h"

namespace mpilint::wrappers {
namespace {

int onCollective(const Intercepted &intercepted) {
  if (intercepted.arguments.info.movesData())
    return runDataCollective(intercepted);
  return intercepted.call == Call::Barrier ? runBarrier(intercepted)
                                           : runControlCollective(Intercepted(intercepted));
}

template <class Invoked> int onSetName(const Invoked &invoked) {
  const auto [comm, name] = invoked.arguments;
  const int result = invoked.callNative();
  if (Communicator *found =
          isFollowing() && result == MPI_SUCCESS ? findCommunicator(comm) : nullptr)
    found->recorded.setName(name);
  return result;
}

template <class Invoked> int onFreeOp(const Invoked &invoked) {
  const auto [op] = invoked.arguments;
  if (isFollowing() && op != nullptr)
    LiveHandles::get().remove(HandleKind::Op, handleBits(*op));
  if (!Engine::exists() || op == nullptr || !Engine::get().takesOver(*op))
    return invoked.callNative();
  *op = MPI_OP_NULL;
  return MPI_SUCCESS;
}

} // namespace
} // namespace mpilint::wrappers

#define MPILINT_COLLECTIVE_CALL(...) MPILINT_INTERCEPT(onCollective, __VA_ARGS__)
#include <mpilint/Calls.def>

MPILINT_DEFINE(onSetName, MPI_Comm_set_name, Comm_set_name, 2)
MPILINT_DEFINE(onFreeOp, MPI_Op_free, Op_free, 1)
