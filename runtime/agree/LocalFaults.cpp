#include "runtime/agree/LocalFaults.h"

#include "runtime/agree/CallText.h"

#include <fmt/format.h>
#include <mutex>

namespace mpilint {
namespace {

MPI_Comm privateWorld = MPI_COMM_NULL;

/// Holds this process alone and returns error codes, so that calls can be tried on it. It is no
/// duplicate of MPI_COMM_SELF, which would run the program's attribute callbacks.
MPI_Comm makeTrialComm() {
  MPI_Group self = MPI_GROUP_NULL;
  MPI_Comm comm = MPI_COMM_NULL;
  PMPI_Comm_group(MPI_COMM_SELF, &self);
  PMPI_Comm_create_group(privateWorld, self, 0, &comm);
  PMPI_Group_free(&self);
  PMPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  return comm;
}

/// MPIs define ops on more types than the standard does, and each on others.
bool acceptsOp(MPI_Op op, MPI_Datatype type) {
  static std::mutex oneAtATime;
  const std::scoped_lock lock(oneAtATime);
  static const MPI_Comm trialComm = makeTrialComm();
  char unused = 0;
  return PMPI_Allreduce(MPI_IN_PLACE, &unused, 0, type, op, trialComm) == MPI_SUCCESS;
}

bool rejectsSameBuffer([[maybe_unused]] Family family, [[maybe_unused]] const DataCall &data) {
#ifdef OPEN_MPI
  return family == Family::Reduce || (family == Family::Allreduce && data.send.count > 1);
#else
  return family != Family::Neighbor && !data.members->isInter() &&
         (reduces(family) || family == Family::Alltoall || data.members->rank == 0);
#endif
}

} // namespace

void startLocalFaults(MPI_Comm world) { privateWorld = world; }

bool isRejected(const LocalFault &fault, Call call, const DataCall &data) {
  if (fault.kind == LocalFault::OpMisfit)
    return !acceptsOp(data.op, fault.side->type);
  if (fault.kind == LocalFault::SameBuffer)
    return rejectsSameBuffer(callInfo(call).family, data);
  return fault.kind < LocalFault::OpMisfit;
}

std::string describeFault(const LocalFault &fault, Call call, const DataCall &data,
                          BufferSizes known) {
  const CallInfo &info = callInfo(call);
  const bool sends = fault.side == &data.send;
  const auto nameOf = [&](Role shared, Role send, Role recv) {
    return roleText(info.has(shared) ? shared : sends ? send : recv);
  };
  const auto buffer = nameOf(Role::Buffer, Role::SendBuffer, Role::RecvBuffer);
  const auto count = nameOf(Role::Count, Role::SendCount, Role::RecvCount);
  const auto entry = [&](bool perBlock) {
    return perBlock ? fmt::format(" of block {}", fault.detail) : std::string();
  };
  switch (fault.kind) {
  case LocalFault::BadRoot:
    return fmt::format("the root is {}, but the ranks go from 0 to {}", data.root,
                       data.members->peerCount - 1);
  case LocalFault::NoTopology:
    return "the communicator has no process topology";
  case LocalFault::MisplacedInPlace:
    if (data.members->isInter())
      return "MPI_IN_PLACE is not allowed on an intercommunicator";
    if (isRooted(info.family) && !data.isRoot && info.family != Family::Bcast)
      return fmt::format("the {} is MPI_IN_PLACE, which only the root ({}) may pass", buffer,
                         data.root);
    return fmt::format("the {} cannot be MPI_IN_PLACE", buffer);
  case LocalFault::NullArray:
    return fmt::format("the array of {} counts or datatypes is null", sends ? "send" : "receive");
  case LocalFault::NegativeCount:
    return fmt::format("the {}{} is {}", count, entry(fault.side->hasCounts),
                       fault.side->countOf(static_cast<int>(fault.detail)));
  case LocalFault::NullType:
    return fmt::format("the {}{} is null", nameOf(Role::Type, Role::SendType, Role::RecvType),
                       entry(fault.side->hasTypes));
  case LocalFault::NullOp:
    return "the op is null";
  case LocalFault::NullBuffer:
    return fmt::format("the {} is null", buffer);
  case LocalFault::OpMisfit:
    return fmt::format("{} is not defined for a reduction of {}", opName(data.opFacts.code),
                       typeName(fault.side->facts.code));
  case LocalFault::SameBuffer:
    return "the send and receive buffers are the same; pass MPI_IN_PLACE for one of them";
  case LocalFault::Overlap:
    return "the send and receive buffers overlap; pass MPI_IN_PLACE, or check the counts";
  case LocalFault::Overrun:
    return fmt::format("the call {} {} bytes, but the {} holds {}", sends ? "reads" : "writes",
                       fault.detail, buffer,
                       sends || info.has(Role::Buffer) ? known.send : known.receive);
  case LocalFault::None:
    break;
  }
  return {};
}

} // namespace mpilint
