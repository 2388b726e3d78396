// The exported wrappers of all collectives.
#include "runtime/agree/Communicator.h"
#include "runtime/intercept/ControlCollectives.h"
#include "runtime/intercept/DataCollectives.h"
#include "runtime/intercept/Lifetime.h"

namespace mpilint {
namespace {

template <class Invoked> inline int onCollective(const Invoked &invoked) {
  if (!following)
    return invoked.callNative();
  if constexpr (Invoked::info.movesData())
    return onDataCollective(invoked);
  else
    return onControlCollective(invoked);
}

} // namespace
} // namespace mpilint

#define MPILINT_COLLECTIVE_CALL(...) MPILINT_WRAP(mpilint::onCollective, __VA_ARGS__)
#include <mpilint/Calls.def>

MPILINT_EXPORT int MPI_Comm_set_name(MPI_Comm comm, const char *name) {
  const int result = PMPI_Comm_set_name(comm, name);
  if (auto *recorded = mpilint::findRecorded(comm); recorded && result == MPI_SUCCESS)
    recorded->setName(name);
  return result;
}
