#include "runtime/intercept/Offspring.h"

#include "runtime/agree/Hash.h"
#include "runtime/agree/Notice.h"
#include "runtime/intercept/ErrorHandlers.h"

namespace mpilint {
namespace {

/// Children that one call makes are disjoint, so their first members tell them apart.
CommunicatorId childId(const Communicator &parent, std::uint64_t number, const Members &child) {
  return parent.members.size() == 1 ? privateId() : mix(parent.id, number, child.worldRanks[0]);
}

/// For a communicator whose members share no earlier sequence of calls.
CommunicatorId agreeOnId(MPI_Comm comm, const Members &members) {
  const std::uint64_t proposal = privateId();
  std::uint64_t theirs = 0;
  std::uint64_t ours = 0;
  PMPI_Allreduce(&proposal, &theirs, 1, MPI_UINT64_T, MPI_BXOR, comm);
  // Each group has only the other's result, so they swap.
  if (members.isInter())
    PMPI_Allreduce(&theirs, &ours, 1, MPI_UINT64_T, MPI_BOR, comm);
  return theirs ^ ours;
}

template <class Handle>
void followTwin(CommunicatorMap &map, Handle handle, const Communicator &parent,
                std::uint64_t number) {
  map.set(handle, new Communicator(childId(parent, number, parent.members), parent.company));
}

void followCommunicator(MPI_Comm comm, const CallInfo &info, const Communicator *parent,
                        std::uint64_t number) {
  if (info.family == Family::Dynamic) {
    if (parent && parent->members.rank == 0)
      noteOnce(Notice::OtherJob);
    return;
  }
  const bool derivesId = info.family != Family::GroupCreate && info.base != Call::Intercomm_create;
  if (derivesId && !parent)
    return;
  // The handle from MPI_Comm_idup may not be used yet, and this way it is not.
  if (info.family == Family::Duplicate)
    return followTwin(communicators, comm, *parent, number);
  std::optional<Members> members = findMembers(comm, derivesId);
  if (!members)
    return;
  const CommunicatorId id =
      derivesId ? childId(*parent, number, *members) : agreeOnId(comm, *members);
  communicators.set(comm, new Communicator(id, std::make_shared<Company>(*std::move(members))));
}

} // namespace

CommunicatorId privateId() {
  static std::atomic<std::uint64_t> made = 0;
  // No parent has the ID 0, so this is no child's.
  return mix(0, ++made, placement.rank);
}

void followOffspring(const Arguments &arguments, const Communicator *parent, std::uint64_t number) {
  const CallInfo &info = arguments.info;
  if (info.has(Role::NewComm)) {
    if (MPI_Comm comm = *arguments.get<MPI_Comm *>(Role::NewComm); comm != MPI_COMM_NULL)
      followCommunicator(comm, info, parent, number);
  } else if (info.has(Role::NewWin) && parent) {
    MPI_Win window = *arguments.get<MPI_Win *>(Role::NewWin);
    replaceWindowHandler(window);
    followTwin(windows, window, *parent, number);
  } else if (info.has(Role::NewFile) && parent) {
    followTwin(files, *arguments.get<MPI_File *>(Role::NewFile), *parent, number);
  }
}

} // namespace mpilint
