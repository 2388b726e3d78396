#include "runtime/intercept/DataCollectives.h"

#include "runtime/agree/CarriedAllreduce.h"
#include "runtime/agree/LocalFaults.h"
#include "runtime/agree/Step.h"
#include "runtime/intercept/ArgumentFaults.h"
#include "runtime/intercept/Requests.h"
#include "runtime/options/Options.h"
#include "runtime/reduce/Reduce.h"

namespace mpilint {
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
    PMPI_Alltoall(sent.data(), sizeof(Amount), MPI_BYTE, arriving.data(), sizeof(Amount), MPI_BYTE,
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
  const Side &side = data.recv;
  return {family,
          intercepted.mode,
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

void reduceReproducibly(Communicator &comm, Step &step, Signature &signature,
                        const Reduction &reduction) {
  if (reduction.mode != Mode::Blocking) {
    step.start(signature);
    return beginReduction(*comm.team, reduction);
  }
  const Payload offer = offerReduction(*comm.team);
  const bool sharesOffers = comm.company->seating.leaders.size() == 1 && !comm.members.isInter();
  if (!step.agree(signature, Wait::Needed, nullptr, &offer) || !sharesOffers)
    return finishReduction(*comm.team, {});
  comm.offers.resize(comm.members.size());
  for (std::size_t rank = 0; rank < comm.offers.size(); ++rank)
    comm.offers[rank] = &comm.rounds.payloadOf(rank);
  finishReduction(*comm.team, comm.offers);
}

template <Family TheFamily>
int agreeAndRun(const Intercepted &intercepted, MPI_Comm handle, Communicator &comm, Step &step,
                const DataCall &data, Signature &signature) {
  if (reduces(TheFamily) && options.reproducible != Reproducible::Off && comm.members.size() > 1) {
    if (!comm.team)
      comm.team = makeTeam(comm.members, comm.id);
    const Reduction reduction = reductionOf(TheFamily, intercepted, data);
    if (prepareReduction(*comm.team, reduction)) {
      reduceReproducibly(comm, step, signature, reduction);
      return MPI_SUCCESS;
    }
  }
  if (TheFamily == Family::Allreduce && intercepted.mode == Mode::Blocking &&
      !comm.members.isInter() && data.recv.count * data.recv.facts.size != 0) {
    // No member can finish before all have begun, so this wait adds no way to deadlock.
    const Payload operand = offerOperand(comm, data);
    if (step.agree(signature, Wait::Needed, nullptr, &operand) && holdsOperand(operand) &&
        combineOperands(comm, data))
      return MPI_SUCCESS;
  } else if (intercepted.mode == Mode::Blocking) {
    const DataPairSearch<TheFamily> search(handle, data);
    step.agree(signature, Wait::Added, isComparedInPairs<TheFamily>(data) ? &search : nullptr);
  } else {
    step.start(signature);
  }
  return intercepted.callNative();
}

} // namespace

template <Family TheFamily>
int runDataCollective(const Intercepted &intercepted, MPI_Comm handle, DataCall &data) {
  CallScope scope(intercepted.call, intercepted.caller);
  Communicator *comm = communicators.find(handle);
  if (!comm) [[unlikely]]
    return runUnfollowed(intercepted, handle);
  const PathId path = capturePath(intercepted.caller);

  data.members = &comm->members;
  if constexpr (TheFamily == Family::Neighbor) {
    if (!comm->neighbors)
      comm->neighbors = findNeighbors(handle);
    data.neighbors = comm->neighbors ? &*comm->neighbors : nullptr;
  }
  data.resolve<TheFamily>();
  if (const LocalFault fault = findLocalFault<TheFamily>(data, knownBufferSizes())) [[unlikely]]
    if (!reportFault(fault, intercepted.call, handle, data))
      return intercepted.callNative();

  Signature signature(intercepted.call, comm->members);
  signature.call.path = path;
  signature.addData<TheFamily>(data);
  Step step(*comm, scope);
  const int result = agreeAndRun<TheFamily>(intercepted, handle, *comm, step, data, signature);
  if (intercepted.request && result == MPI_SUCCESS)
    trackCollective(*intercepted.request, signature.call);
  return result;
}

#define MPILINT_INSTANTIATE(Name)                                                                  \
  template int runDataCollective<Family::Name>(const Intercepted &, MPI_Comm, DataCall &);
MPILINT_INSTANTIATE(Bcast)
MPILINT_INSTANTIATE(Gather)
MPILINT_INSTANTIATE(Scatter)
MPILINT_INSTANTIATE(Allgather)
MPILINT_INSTANTIATE(Alltoall)
MPILINT_INSTANTIATE(Reduce)
MPILINT_INSTANTIATE(Allreduce)
MPILINT_INSTANTIATE(ReduceScatter)
MPILINT_INSTANTIATE(Scan)
MPILINT_INSTANTIATE(Exscan)
MPILINT_INSTANTIATE(Neighbor)

} // namespace mpilint
