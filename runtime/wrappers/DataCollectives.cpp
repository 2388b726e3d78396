#include "runtime/agreement/CollectiveScope.h"
#include "runtime/agreement/Communicators.h"
#include "runtime/agreement/LocalFaults.h"
#include "runtime/failures/ErrorHandlers.h"
#include "runtime/reductions/Reduce.h"
#include "runtime/usage/PendingBuffers.h"
#include "runtime/wrappers/ArgumentFaults.h"
#include "runtime/wrappers/DataArguments.h"
#include "runtime/wrappers/DigestedCalls.h"

#include "runtime/wrappers/DataCollectives.h"

namespace mpilint::wrappers {
namespace {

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

/// Compares a valid call with those of the other members, and has the library carry it out.
int compareAndCall(const Intercepted &intercepted, Communicator &comm, CollectiveScope &collective,
                   Signature &signature) {
  if (intercepted.mode() != Mode::Blocking) {
    collective.start(signature);
    return intercepted.callNative();
  }
  // No member can finish this one before all have begun, so the wait adds no way to deadlock.
  const bool needsAll = intercepted.arguments.info.family == Family::Allreduce &&
                        !comm.members.isInter() &&
                        signature.call.values[CollectiveCall::RecvBytes] != 0;
  std::optional<DataPairSearch> search;
  if (signature.isComparedInPairs)
    search.emplace(intercepted.arguments, comm);
  return collective.run(signature, needsAll ? Wait::Needed : Wait::Added,
                        search ? &*search : nullptr, [&] { return intercepted.callNative(); });
}

/// Gives nothing for a call that the library will reject.
template <Family TheFamily>
std::optional<Signature> checkArguments(Call call, MPI_Comm handle, DataCall &data) {
  data.resolve<TheFamily>();
  std::optional<Signature> signature;
  if (const LocalFault fault = findLocalFault<TheFamily>(data, call, knownBufferSizes()))
      [[unlikely]]
    if (!reportFault(fault, call, handle, data))
      return signature;
  if (!hasUncommittedType(data, handle)) [[likely]]
    signature.emplace(call, *data.members).addData<TheFamily>(data);
  return signature;
}

[[gnu::noinline]] int runNewCall(Intercepted intercepted, CallScope &scope, Communicator &comm,
                                 PathId path) {
  const auto handle = intercepted.arguments.get<MPI_Comm>(Role::Comm);
  const Family family = intercepted.arguments.info.family;
  DataCall data = readData(intercepted.arguments, comm);
  std::optional<Signature> signature = withFamily(family, [&]<Family TheFamily> {
    return checkArguments<TheFamily>(intercepted.call, handle, data);
  });
  if (!signature) [[unlikely]]
    return intercepted.callNative();
  CollectiveCall &call = signature->call;
  call.path = path;
  if (comm.members.size() == 1 && call.amounts != 0) [[unlikely]]
    reportAmountsToSelf(call, handle);
  std::unique_ptr<BufferAccess> access;
  if (PendingBuffers::exists()) [[unlikely]]
    access = checkBuffers(data, intercepted.call);
  std::shared_ptr<const DigestedCall> digested;
  if (DigestLog::exists()) [[unlikely]]
    digested = digestCollective(comm, call, &data);
  const bool isReproduced =
      reduces(family) && options().reproducible != Reproducible::Off && comm.members.size() > 1;

  CollectiveScope collective(comm, scope);
  if (comm.number >= RepeatedCalls::fewestCalls && collective.isOnlyUser() && !isReproduced &&
      !PendingBuffers::exists() && !DigestLog::exists() && intercepted.mode() != Mode::Persistent) {
    if (!comm.repeated)
      comm.repeated = std::make_unique<RepeatedCalls>();
    comm.repeated->add(intercepted.arguments.all(), data, *signature);
  }
  const int result = isReproduced && reduceReproducibly(comm, collective, *signature,
                                                        reductionOf(family, intercepted, data))
                         ? MPI_SUCCESS
                         : compareAndCall(intercepted, comm, collective, *signature);
  if (intercepted.request && result == MPI_SUCCESS) {
    trackCollective(intercepted.request, call);
    if (access) [[unlikely]]
      PendingBuffers::get().begin(std::move(*access), path, intercepted.request);
  }
  if (digested && result == MPI_SUCCESS) [[unlikely]]
    endOrAwait(digested, intercepted.request, nullptr);
  return result;
}

} // namespace

[[gnu::flatten]] int runDataCollective(const Intercepted &intercepted) {
  CallScope scope(intercepted.call, intercepted.caller);
  const auto handle = intercepted.arguments.get<MPI_Comm>(Role::Comm);
  Communicator *comm = findCommunicator(handle);
  // In any case, since it takes the sizes that the plugin has announced for this call's buffers.
  const PathId path = capturePath(intercepted.caller);
  // Copies, so that the compiler keeps what it knows of the call.
  if (!comm) [[unlikely]]
    return runUnfollowed(Intercepted(intercepted), scope, handle);
  if (comm->repeated) {
    CollectiveScope collective(*comm, scope);
    if (Signature *known =
            collective.isOnlyUser()
                ? comm->repeated->find(intercepted.call, path, intercepted.arguments.all())
                : nullptr) {
      const int result = compareAndCall(intercepted, *comm, collective, *known);
      if (intercepted.request && result == MPI_SUCCESS)
        trackCollective(intercepted.request, known->call);
      return result;
    }
  }
  return runNewCall(intercepted, scope, *comm, path);
}

} // namespace mpilint::wrappers
