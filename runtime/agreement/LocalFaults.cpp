#include "runtime/library/PrivateWorld.h"
#include "runtime/record/CallText.h"

#include "runtime/agreement/LocalFaults.h"

#include <fmt/format.h>

namespace mpilint::agreement {
namespace {

bool rejectsSameBuffer([[maybe_unused]] Family family, [[maybe_unused]] const DataCall &data) {
#ifdef OPEN_MPI
  return family == Family::Reduce || (family == Family::Allreduce && data.send.count > 1);
#else
  if (family == Family::Alltoall && data.send.hasCounts)
    return data.send.buffer == data.recv.buffer && data.send.counts == data.recv.counts &&
           data.send.types == data.recv.types;
  if (data.send.hasCounts || data.recv.hasCounts)
    return true;
  return family != Family::Neighbor && !data.members->isInter() &&
         (reduces(family) || family == Family::Alltoall || data.members->rank == 0);
#endif
}

} // namespace

bool isRejected(const LocalFault &fault, Call call, const DataCall &data) {
  if (fault.kind == LocalFault::OpMisfit)
    return !PrivateWorld::get().acceptsOp(data.op, fault.side->type);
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

} // namespace mpilint::agreement
