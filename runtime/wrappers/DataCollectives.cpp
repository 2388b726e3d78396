#include "runtime/agreement/CollectiveScope.h"
#include "runtime/agreement/Communicators.h"
#include "runtime/agreement/LocalFaults.h"
#include "runtime/failures/ErrorHandlers.h"
#include "runtime/reductions/Reduce.h"
#include "runtime/usage/PendingBuffers.h"
#include "runtime/wrappers/ArgumentFaults.h"
#include "runtime/wrappers/DigestedCalls.h"

#include "runtime/wrappers/DataCollectives.h"

namespace mpilint::wrappers {
namespace {

template <Family TheFamily> class DataPairSearch final : public PairSearch {
public:
  DataPairSearch(MPI_Comm comm, const DataCall &data) : comm_(comm), data_(data) {}

  void run(CollectiveCall &call) const override {
    const Members &members = *data_.members;
    std::vector<Amount> sent(members.peerCount), expected(sent), arriving(sent);
    // Two neighbours may be joined by several edges.
    const auto addTo = [](std::vector<Amount> &amounts) {
      return [&amounts](int peer, Amount amount) {
        amounts[peer].bytes += amount.bytes;
        amounts[peer].fingerprint += amount.fingerprint * amount.bytes;
      };
    };
    data_.forEachSend<TheFamily>(addTo(sent));
    data_.forEachReceive<TheFamily>(addTo(expected));
    PMPI(Alltoall)(sent.data(), sizeof(Amount), MPI_BYTE, arriving.data(), sizeof(Amount), MPI_BYTE,
                   comm_);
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

private:
  MPI_Comm comm_;
  const DataCall &data_;
};

Reduction reductionOf(Family family, const Intercepted &intercepted, const DataCall &data) {
  const BufferArguments &side = data.recv;
  return {family,
          intercepted.mode(),
          data.send.buffer,
          const_cast<void *>(side.buffer),
          side.count,
          static_cast<const int *>(side.hasLargeCounts ? nullptr : side.counts),
          static_cast<const MPI_Count *>(side.hasLargeCounts ? side.counts : nullptr),
          side.type,
          data.op,
          data.root,
          intercepted.request};
}

/// It costs a call of MPI, so it is asked only where the library's error would otherwise be lost,
/// or would not end the job.
bool hasUncommittedType(const DataCall &data, MPI_Comm comm) {
  const auto isUncommitted = [&](const BufferArguments &side) {
    return side.used && side.facts.kind == TypeKind::Derived && side.count > 0 &&
           (errorHandlers().programHandlesErrors || options().reproducible != Reproducible::Off) &&
           !isUsable(side.type, comm);
  };
  return isUncommitted(data.send) || isUncommitted(data.recv);
}

[[gnu::cold, gnu::noinline]] std::unique_ptr<BufferAccess> checkBuffers(const DataCall &data,
                                                                        Call call) {
  auto access = std::make_unique<BufferAccess>(
      BufferAccess{footprintOf(data, data.send, call), footprintOf(data, data.recv, call)});
  PendingBuffers::get().check(*access);
  return access;
}

bool mayRepeat(const DataCall &data) {
  const auto isFixed = [](const BufferArguments &side) {
    return !side.hasCounts && (!side.used || side.facts.kind < TypeKind::Derived);
  };
  return isFixed(data.send) && isFixed(data.recv) && data.opFacts.code < OpCode::Null &&
         !PendingBuffers::exists() && !DigestLog::exists() &&
         options().reproducible == Reproducible::Off;
}

template <Family TheFamily>
int agreeAndRun(const Intercepted &intercepted, MPI_Comm handle, Communicator &comm,
                CollectiveScope &collective, const DataCall &data, Signature &signature) {
  if (reduces(TheFamily) && options().reproducible != Reproducible::Off &&
      comm.members.size() > 1 &&
      reduceReproducibly(comm, collective, signature, reductionOf(TheFamily, intercepted, data)))
    return MPI_SUCCESS;
  if (intercepted.mode() != Mode::Blocking) {
    collective.start(signature);
    return intercepted.callNative();
  }
  // No member can finish this one before all have begun, so the wait adds no way to deadlock.
  const bool needsAll = TheFamily == Family::Allreduce && !comm.members.isInter() &&
                        data.recv.count * data.recv.facts.size != 0;
  const Wait wait = needsAll ? Wait::Needed : Wait::Added;
  if (comm.number >= RepeatedCalls::fewestCalls && !isComparedInPairs<TheFamily>(data) &&
      mayRepeat(data)) {
    if (!comm.repeated)
      comm.repeated = std::make_unique<RepeatedCalls>();
    comm.repeated->add(intercepted.arguments.all(), signature, wait);
  }
  const DataPairSearch<TheFamily> search(handle, data);
  return collective.run(signature, wait, isComparedInPairs<TheFamily>(data) ? &search : nullptr,
                        [&] { return intercepted.callNative(); });
}

template <Family TheFamily>
int runFamily(const Intercepted &intercepted, CallScope &scope, Communicator &comm, PathId path,
              DataCall &data) {
  const auto handle = intercepted.arguments.get<MPI_Comm>(Role::Comm);

  data.members = &comm.members;
  if constexpr (TheFamily == Family::Neighbor) {
    if (!comm.neighbors)
      comm.neighbors = findNeighbors(handle);
    data.neighbors = comm.neighbors ? &*comm.neighbors : nullptr;
  }
  data.resolve<TheFamily>();
  if (const LocalFault fault =
          findLocalFault<TheFamily>(data, intercepted.call, knownBufferSizes())) [[unlikely]]
    if (!reportFault(fault, intercepted.call, handle, data))
      return intercepted.callNative();
  if (hasUncommittedType(data, handle)) [[unlikely]]
    return intercepted.callNative();

  Signature signature(intercepted.call, comm.members);
  signature.call.path = path;
  signature.addData<TheFamily>(data);
  if (comm.members.size() == 1 && signature.call.amounts != 0) [[unlikely]]
    reportAmountsToSelf(signature.call, handle);
  std::unique_ptr<BufferAccess> access;
  if (PendingBuffers::exists()) [[unlikely]]
    access = checkBuffers(data, intercepted.call);
  std::shared_ptr<const DigestedCall> digested;
  if (DigestLog::exists()) [[unlikely]]
    digested = digestCollective(comm, signature.call, &data);
  CollectiveScope collective(comm, scope);
  const int result = agreeAndRun<TheFamily>(intercepted, handle, comm, collective, data, signature);
  if (intercepted.request && result == MPI_SUCCESS) {
    trackCollective(intercepted.request, signature.call);
    if (access) [[unlikely]]
      PendingBuffers::get().begin(std::move(*access), path, intercepted.request);
  }
  if (digested && result == MPI_SUCCESS) [[unlikely]]
    endOrAwait(digested, intercepted.request, nullptr);
  return result;
}

template <Role BufferRole, Role CountRole, Role TypeRole, Role TypesRole, Role DisplacementsRole>
void readSide(const Arguments &arguments, Role countsRole, BufferArguments &side) {
  arguments.read(BufferRole, side.buffer);
  arguments.read(CountRole, side.count);
  arguments.read(TypeRole, side.type);
  arguments.read(DisplacementsRole, side.displacements);
  side.hasTypes = arguments.read(TypesRole, side.types);
  side.hasCounts = arguments.read(countsRole, side.counts);
  side.hasLargeCounts = side.hasCounts && arguments.info.name.ends_with("_c");
}

[[gnu::noinline]] int checkAndRun(const Intercepted &intercepted, CallScope &scope,
                                  Communicator &comm, PathId path) {
  using enum Family;
  static constexpr std::array families = {
      runFamily<Bcast>,    runFamily<Gather>, runFamily<Scatter>,   runFamily<Allgather>,
      runFamily<Alltoall>, runFamily<Reduce>, runFamily<Allreduce>, runFamily<ReduceScatter>,
      runFamily<Scan>,     runFamily<Exscan>, runFamily<Neighbor>};
  using enum Role;
  const Arguments &arguments = intercepted.arguments;
  const Family family = arguments.info.family;
  DataCall data;
  // MPI_Reduce_scatter sends what all members together receive.
  readSide<SendBuffer, SendCount, SendType, SendTypes, SendDispls>(
      arguments, family == ReduceScatter ? RecvCounts : SendCounts, data.send);
  readSide<RecvBuffer, RecvCount, RecvType, RecvTypes, RecvDispls>(arguments, RecvCounts,
                                                                   data.recv);
  arguments.read(Op, data.op);
  arguments.read(Root, data.root);
  return families[static_cast<int>(family) - static_cast<int>(Bcast)](intercepted, scope, comm,
                                                                      path, data);
}

} // namespace

[[gnu::flatten]] int runDataCollective(const Intercepted &intercepted) {
  CallScope scope(intercepted.call, intercepted.caller);
  const auto handle = intercepted.arguments.get<MPI_Comm>(Role::Comm);
  Communicator *comm = findCommunicator(handle);
  if (!comm) [[unlikely]]
    return runUnfollowed(intercepted, scope, handle);
  const PathId path = capturePath(intercepted.caller);
  const RepeatedCalls::Entry *known =
      comm->repeated ? comm->repeated->find(intercepted.call, path, intercepted.arguments.all())
                     : nullptr;
  if (known == nullptr)
    return checkAndRun(intercepted, scope, *comm, path);
  CollectiveScope collective(*comm, scope);
  Signature signature = *known->signature;
  return collective.run(signature, known->wait, nullptr, [&] { return intercepted.callNative(); });
}

} // namespace mpilint::wrappers
