#include "runtime/agreement/CollectiveScope.h"
#include "runtime/agreement/Communicators.h"
#include "runtime/failures/ErrorHandlers.h"
#include "runtime/usage/Epochs.h"
#include "runtime/usage/PendingBuffers.h"
#include "runtime/wrappers/ArgumentFaults.h"
#include "runtime/wrappers/ControlArguments.h"
#include "runtime/wrappers/DigestedCalls.h"
#include "runtime/wrappers/NewHandles.h"

#include "runtime/wrappers/ControlCollectives.h"

namespace mpilint::wrappers {
namespace {

/// The communicator, window or file that a call works on.
class Subject {
public:
  explicit Subject(const Arguments &arguments) {
    for (std::size_t i = 0; i < arguments.info.parameterCount; ++i) {
      const Role role = arguments.info.roles[i];
      const Word word = arguments.words[i];
      if (role == Role::Comm || role == Role::FreedComm)
        take<MPI_Comm>(HandleKind::Comm, word, role == Role::FreedComm);
      else if (role == Role::Win || role == Role::FreedWin)
        take<MPI_Win>(HandleKind::Win, word, role == Role::FreedWin);
      else if (role == Role::File || role == Role::FreedFile)
        take<MPI_File>(HandleKind::File, word, role == Role::FreedFile);
    }
  }

  Communicator *found = nullptr;

  void forget() const { communicators().forget(kind_, handle_, found); }

private:
  template <class Handle> void take(HandleKind kind, Word word, bool byAddress) {
    if (byAddress && word == 0)
      return;
    kind_ = kind;
    handle_ = handleBits(byAddress ? *fromWord<Handle *>(word) : fromWord<Handle>(word));
    found = communicators().find(kind, handle_);
  }

  HandleKind kind_{};
  std::uintptr_t handle_ = 0;
};

int runUnnumbered(const Intercepted &intercepted, const Arguments &arguments,
                  const CallScope &scope) {
  const int result = arguments.has(Role::Comm)
                         ? runUnfollowed(intercepted, scope, arguments.get<MPI_Comm>(Role::Comm))
                         : intercepted.callNative();
  if (result == MPI_SUCCESS)
    followNewHandle(arguments, nullptr, 0);
  return result;
}

int runNumbered(const Intercepted &intercepted, const Arguments &arguments, Communicator &comm,
                CallScope &scope) {
  Signature signature(intercepted.call, comm.members);
  signature.call.path = capturePath(intercepted.caller);
  addSettings(signature, arguments, comm.members);
  if (DigestLog::exists())
    digestCollective(comm, signature.call, nullptr);
  CollectiveScope collective(comm, scope);
  const bool waits = intercepted.mode() == Mode::Blocking && arguments.info.family != Family::Free;
  if (arguments.info.family == Family::Free)
    collective.free(signature);
  else if (!waits)
    collective.start(signature);

  const auto callNative = [&] { return intercepted.callNative(); };
  const int result =
      waits ? collective.run(signature, Wait::Added, nullptr, callNative) : callNative();
  if (result != MPI_SUCCESS)
    return result;
  followNewHandle(arguments, &comm, signature.call.number);
  if (intercepted.request)
    trackCollective(intercepted.request, signature.call);
  if (intercepted.request && arguments.info.family == Family::Duplicate)
    PendingDuplicates::get().add(comm.id, *intercepted.request);
  return result;
}

} // namespace

[[gnu::noinline]] int runControlCollective(const Intercepted &intercepted) {
  const Arguments &arguments = intercepted.arguments;
  CallScope scope(intercepted.call, intercepted.caller);
  const Family family = arguments.info.family;
  const bool releases = family == Family::Free || family == Family::Close;
  const Subject subject(arguments);
  // MPI refuses to free the world.
  if (!subject.found || family == Family::GroupCreate || (releases && subject.found->id == worldId))
    return runUnnumbered(intercepted, arguments, scope);
  // The program may try again, while the other members wait for that call.
  if (errorHandlers().programHandlesErrors && arguments.has(Role::Comm) &&
      isRejectedLocally(arguments, subject.found->members) &&
      !errorHandlers().areFatalOn(arguments.get<MPI_Comm>(Role::Comm)))
    return runUnnumbered(intercepted, arguments, scope);
  if (releases)
    subject.found->isBeingFreed = true;
  if (PendingBuffers::exists() && (intercepted.call == Call::Win_fence || releases))
    PendingBuffers::get().synchronize({subject.found->id, anyPeer});
  if (intercepted.call == Call::Win_fence && subject.found->accessEpochs != 0)
    Epochs::get().close(*subject.found, EpochKind::Unfenced);
  const int result = runNumbered(intercepted, arguments, *subject.found, scope);
  // Not sooner, since the callbacks of its attributes may make collectives on it.
  if (releases && result == MPI_SUCCESS)
    subject.forget();
  else if (releases)
    subject.found->isBeingFreed = false;
  return result;
}

[[gnu::flatten]] int runBarrier(const Intercepted &intercepted) {
  const auto handle = intercepted.arguments.get<MPI_Comm>(Role::Comm);
  CallScope scope(Call::Barrier, intercepted.caller);
  Communicator *comm = findCommunicator(handle);
  if (!comm) [[unlikely]]
    return runUnfollowed(Intercepted(intercepted), scope, handle);
  Signature signature(Call::Barrier, comm->members);
  signature.call.path = capturePath(intercepted.caller);
  if (DigestLog::exists()) [[unlikely]]
    digestCollective(*comm, signature.call, nullptr);
  return CollectiveScope(*comm, scope).run(signature, Wait::Needed, nullptr, [&] {
    return intercepted.callNative();
  });
}

} // namespace mpilint::wrappers
