#include "runtime/wrappers/DataArguments.h"

namespace mpilint::wrappers {
namespace {

template <Role BufferRole, Role CountRole, Role TypeRole, Role TypesRole, Role DisplacementsRole>
void readSide(const Arguments &arguments, Role countsRole, BufferArguments &side) {
  arguments.read(BufferRole, side.buffer);
  arguments.read(CountRole, side.count);
  arguments.read(TypeRole, side.type);
  arguments.read(DisplacementsRole, side.displacements);
  side.hasTypes = arguments.read(TypesRole, side.types);
  side.hasCounts = arguments.read(countsRole, side.counts);
  side.hasLargeCounts = side.hasCounts && arguments.info.name.ends_with("_c");
  side.hasLargeDisplacements =
      side.hasLargeCounts || (side.hasTypes && arguments.info.family == Family::Neighbor);
}

} // namespace

DataCall readData(const Arguments &arguments, Communicator &comm) {
  using enum Role;
  const Family family = arguments.info.family;
  DataCall data;
  // MPI_Reduce_scatter sends what all members together receive.
  readSide<SendBuffer, SendCount, SendType, SendTypes, SendDispls>(
      arguments, family == Family::ReduceScatter ? RecvCounts : SendCounts, data.send);
  readSide<RecvBuffer, RecvCount, RecvType, RecvTypes, RecvDispls>(arguments, RecvCounts,
                                                                   data.recv);
  arguments.read(Op, data.op);
  arguments.read(Root, data.root);
  data.members = &comm.members;
  if (family == Family::Neighbor) {
    if (!comm.neighbors)
      comm.neighbors = findNeighbors(arguments.get<MPI_Comm>(Comm));
    data.neighbors = comm.neighbors ? &*comm.neighbors : nullptr;
  }
  return data;
}

[[gnu::cold]] void DataPairSearch::run(CollectiveCall &call) const {
  const Members &members = comm_.members;
  std::vector<Amount> sent(members.peerCount), expected(sent), arriving(sent);
  // Two neighbours may be joined by several edges.
  const auto addTo = [](std::vector<Amount> &amounts) {
    return [&amounts](int peer, Amount amount) {
      amounts[peer].bytes += amount.bytes;
      amounts[peer].fingerprint += amount.fingerprint * amount.bytes;
    };
  };
  DataCall data = readData(arguments_, comm_);
  withFamily(arguments_.info.family, [&]<Family TheFamily> {
    data.resolve<TheFamily>();
    data.forEachSend<TheFamily>(addTo(sent));
    data.forEachReceive<TheFamily>(addTo(expected));
  });
  PMPI(Alltoall)(sent.data(), sizeof(Amount), MPI_BYTE, arriving.data(), sizeof(Amount), MPI_BYTE,
                 arguments_.get<MPI_Comm>(Role::Comm));
  for (int peer = 0; peer < members.peerCount; ++peer) {
    const bool bytesDiffer = arriving[peer].bytes != expected[peer].bytes;
    if (!bytesDiffer && arriving[peer].fingerprint == expected[peer].fingerprint)
      continue;
    call.oddSender = members.worldRanks[members.peerBegin + peer];
    call.values[CollectiveCall::SendBytes] = arriving[peer].bytes;
    call.values[CollectiveCall::RecvBytes] = expected[peer].bytes;
    if (bytesDiffer)
      return;
  }
}

} // namespace mpilint::wrappers
