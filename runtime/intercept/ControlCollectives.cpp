#include "runtime/intercept/ControlCollectives.h"

#include "runtime/agree/Step.h"
#include "runtime/intercept/ArgumentFaults.h"
#include "runtime/intercept/Offspring.h"
#include "runtime/intercept/Requests.h"
#include "runtime/intercept/Settings.h"

namespace mpilint {
namespace {

/// The communicator, window or file that a call works on.
class Subject {
public:
  explicit Subject(const Arguments &arguments) {
    for (std::size_t i = 0; i < arguments.info.parameterCount; ++i) {
      const Role role = arguments.info.roles[i];
      const Word word = arguments.words[i];
      if (role == Role::Comm || role == Role::FreedComm)
        take<MPI_Comm>(communicators, word, role == Role::FreedComm);
      else if (role == Role::Win || role == Role::FreedWin)
        take<MPI_Win>(windows, word, role == Role::FreedWin);
      else if (role == Role::File || role == Role::FreedFile)
        take<MPI_File>(files, word, role == Role::FreedFile);
    }
  }

  Communicator *found = nullptr;

  void forget() const {
    map_->erase(handle_, found);
    delete found;
  }

private:
  template <class Handle> void take(CommunicatorMap &map, Word word, bool byAddress) {
    if (byAddress && word == 0)
      return;
    map_ = &map;
    handle_ = handleBits(byAddress ? *fromWord<Handle *>(word) : fromWord<Handle>(word));
    found = map.find(handle_);
  }

  CommunicatorMap *map_ = nullptr;
  std::uintptr_t handle_ = 0;
};

int runUnnumbered(const Intercepted &intercepted, const Arguments &arguments) {
  const int result = arguments.info.has(Role::Comm)
                         ? runUnfollowed(intercepted, arguments.get<MPI_Comm>(Role::Comm))
                         : intercepted.callNative();
  if (result == MPI_SUCCESS)
    followOffspring(arguments, nullptr, 0);
  return result;
}

int runNumbered(const Intercepted &intercepted, const Arguments &arguments, Communicator &comm,
                CallScope &scope) {
  Signature signature(intercepted.call, comm.members);
  signature.call.path = capturePath(intercepted.caller);
  addSettings(signature, arguments, comm.members);
  Step step(comm, scope);
  if (arguments.info.family == Family::Free)
    step.free(signature);
  else if (intercepted.mode == Mode::Blocking)
    step.agree(signature, Wait::Added);
  else
    step.start(signature);

  const int result = intercepted.callNative();
  if (result != MPI_SUCCESS)
    return result;
  followOffspring(arguments, &comm, signature.call.number);
  if (intercepted.request)
    trackCollective(*intercepted.request, signature.call);
  return result;
}

} // namespace

int runControlCollective(const Intercepted &intercepted, const Arguments &arguments) {
  CallScope scope(intercepted.call, intercepted.caller);
  const Family family = arguments.info.family;
  const bool releases = family == Family::Free || family == Family::Close;
  const Subject subject(arguments);
  // MPI refuses to free the world.
  if (!subject.found || family == Family::GroupCreate || (releases && subject.found->id == worldId))
    return runUnnumbered(intercepted, arguments);
  const int result = runNumbered(intercepted, arguments, *subject.found, scope);
  // Not sooner, since the callbacks of its attributes may make collectives on it.
  if (releases && result == MPI_SUCCESS)
    subject.forget();
  return result;
}

int runBarrier(const Intercepted &intercepted, MPI_Comm handle) {
  CallScope scope(Call::Barrier, intercepted.caller);
  Communicator *comm = communicators.find(handle);
  if (!comm) [[unlikely]]
    return runUnfollowed(intercepted, handle);
  Signature signature(Call::Barrier, comm->members);
  signature.call.path = capturePath(intercepted.caller);
  Step step(*comm, scope);
  // A round that all members came to is a barrier already.
  return step.agree(signature, Wait::Needed) ? MPI_SUCCESS : intercepted.callNative();
}

} // namespace mpilint
