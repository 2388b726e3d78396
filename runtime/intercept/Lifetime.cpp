// MPI_Init and MPI_Finalize: starts and stops the parts of the runtime.
#include "runtime/intercept/Lifetime.h"

#include "runtime/agree/HostMemory.h"
#include "runtime/agree/LocalFaults.h"
#include "runtime/agree/Notice.h"
#include "runtime/agree/Step.h"
#include "runtime/intercept/ErrorHandlers.h"
#include "runtime/intercept/FortranBindings.h"
#include "runtime/intercept/Offspring.h"
#include "runtime/intercept/RollCall.h"
#include "runtime/options/Options.h"
#include "runtime/record/Session.h"
#include "runtime/reduce/Reduce.h"

namespace mpilint {
namespace {

/// Of the call of MPI_Finalize, which the callback below cannot see.
PathId finalizePath = 0;
Caller finalizeCaller;

/// MPI_Finalize deletes the attributes of MPI_COMM_SELF, newest first, while MPI still works. Ours
/// is the oldest, so it runs after the collectives that the program makes from its own.
int onFinalize(MPI_Comm, int, void *, void *) {
  CallScope scope(Call::Finalize, finalizeCaller);
  Communicator &world = *communicators.find(MPI_COMM_WORLD);
  Signature signature(Call::Finalize, world.members);
  signature.call.path = finalizePath;
  Step(world, scope).agree(signature, Wait::Needed);
  agreeOnAllCommunicators(world);
  if (options.reproducible != Reproducible::Off)
    stopReductions();
  stopRecord();
  following = false;
  return MPI_SUCCESS;
}

void follow(MPI_Comm comm, CommunicatorId id, Members members, std::string_view name) {
  auto *followed = new Communicator(id, std::make_shared<Company>(std::move(members)));
  followed->recorded.setName(name);
  communicators.set(comm, followed);
}

void start() {
  const auto [world, isOneNode] = callTheRoll();
  if (!options.check && options.reproducible == Reproducible::Off)
    return;
  rebindFortranLibraries();
  startRecord(world, isOneNode);
  findWhereBuffersAre();
  startDatatypes();
  startLocalFaults(world);
  startLeaderLinks(world);
  startCommunicators();
  follow(MPI_COMM_WORLD, worldId, worldMembers(), "MPI_COMM_WORLD");
  follow(MPI_COMM_SELF, privateId(), selfMembers(), "MPI_COMM_SELF");
  if (options.reproducible != Reproducible::Off)
    startReductions(world);

  int key = MPI_KEYVAL_INVALID;
  PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, onFinalize, &key, nullptr);
  PMPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
  following = true;
}

template <class Invoked> int onInit(const Invoked &invoked) {
  refuseOtherMpi(reinterpret_cast<const void *>(invoked.caller.returnAddress));
  if (following)
    return invoked.callNative();
  prepareRecord();
  const int result = invoked.callNative();
  if (result == MPI_SUCCESS)
    start();
  return result;
}

template <class Invoked> int onCreateFromGroup(const Invoked &invoked) {
  const int result = invoked.callNative();
  int rank = -1;
  if (result == MPI_SUCCESS && *invoked.template get<Role::NewComm>() != MPI_COMM_NULL)
    PMPI_Comm_rank(*invoked.template get<Role::NewComm>(), &rank);
  if (rank == 0 && placement.rank == 0)
    noteOnce(Notice::Session);
  return result;
}

} // namespace
} // namespace mpilint

MPILINT_DEFINE(mpilint::onInit, MPI_Init, Init, 2)
MPILINT_DEFINE(mpilint::onInit, MPI_Init_thread, Init_thread, 4)
MPILINT_IF_Mpi4(MPILINT_DEFINE, mpilint::onCreateFromGroup, Comm_create_from_group, 5)

    MPILINT_EXPORT int MPI_Finalize() {
  using namespace mpilint;
  if (!following)
    return PMPI_Finalize();
  finalizeCaller = MPILINT_CALLER();
  const CallScope scope(Call::Finalize, finalizeCaller);
  finalizePath = capturePath(finalizeCaller);
  return PMPI_Finalize();
}
