#include "runtime/agreement/Communicators.h"
#include "runtime/base/Hash.h"
#include "runtime/failures/ErrorHandlers.h"
#include "runtime/reporting/Notice.h"

#include "runtime/wrappers/NewHandles.h"

namespace mpilint::wrappers {
namespace {

/// Children that one call makes are disjoint, so their first members tell them apart.
CommunicatorId childId(const Communicator &parent, std::uint64_t number, const Members &child) {
  return parent.members.size() == 1 ? communicators().privateId()
                                    : mix(parent.id, number, child.worldRanks[0]);
}

/// For a communicator whose members share no earlier sequence of calls.
CommunicatorId agreeOnId(MPI_Comm comm, const Members &members) {
  const std::uint64_t proposal = communicators().privateId();
  std::uint64_t theirs = 0;
  std::uint64_t ours = 0;
  PMPI(Allreduce)(&proposal, &theirs, 1, MPI_UINT64_T, MPI_BXOR, comm);
  // Each group has only the other's result, so they swap.
  if (members.isInter())
    PMPI(Allreduce)(&theirs, &ours, 1, MPI_UINT64_T, MPI_BOR, comm);
  return theirs ^ ours;
}

Communicator *twinOf(const Communicator &parent, std::uint64_t number) {
  return new Communicator(childId(parent, number, parent.members), parent.sharedMembers,
                          communicators().slots);
}

void followCommunicator(MPI_Comm comm, const Arguments &arguments, const Communicator *parent,
                        std::uint64_t number) {
  const CallInfo &info = arguments.info;
  if (info.family == Family::Dynamic)
    return noteOnce(Notice::OtherJob,
                    parent == nullptr ? info.base == Call::Comm_join : parent->members.rank == 0);
  const bool derivesId = info.family != Family::GroupCreate && info.base != Call::Intercomm_create;
  if (derivesId && !parent)
    return;
  // The handle from MPI_Comm_idup may not be used yet, and this way it is not.
  if (info.family == Family::Duplicate)
    return communicators().followComm(comm, twinOf(*parent, number), true);
  const bool isWithinWorld =
      derivesId || (info.base == Call::Comm_create_group &&
                    findCommunicator(arguments.get<MPI_Comm>(Role::Comm)) != nullptr);
  std::optional<Members> members = findMembers(comm, isWithinWorld);
  if (!members)
    return;
  const CommunicatorId id =
      derivesId ? childId(*parent, number, *members) : agreeOnId(comm, *members);
  auto shared = std::make_shared<SharedMembers>(*std::move(members));
  shared->membership = prediction::membershipOf(
      info.base, shared->members, parent ? &parent->sharedMembers->membership : nullptr);
  communicators().followComm(comm, new Communicator(id, std::move(shared), communicators().slots),
                             false);
}

} // namespace

void followNewHandle(const Arguments &arguments, const Communicator *parent, std::uint64_t number) {
  if (arguments.has(Role::NewComm)) {
    if (MPI_Comm comm = *arguments.get<MPI_Comm *>(Role::NewComm); comm != MPI_COMM_NULL)
      followCommunicator(comm, arguments, parent, number);
  } else if (arguments.has(Role::NewWin) && parent) {
    MPI_Win window = *arguments.get<MPI_Win *>(Role::NewWin);
    errorHandlers().replaceOn(window);
    communicators().followWindow(window, twinOf(*parent, number));
  } else if (arguments.has(Role::NewFile) && parent) {
    communicators().followFile(*arguments.get<MPI_File *>(Role::NewFile), twinOf(*parent, number));
  }
}

} // namespace mpilint::wrappers
