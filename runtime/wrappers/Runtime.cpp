#include "runtime/wrappers/Runtime.h"

#include "runtime/agreement/CollectiveScope.h"
#include "runtime/base/FloatEnvironment.h"
#include "runtime/reporting/Notice.h"
#include "runtime/usage/Leftovers.h"
#include "runtime/wrappers/DigestedCalls.h"

namespace mpilint::wrappers {

void Runtime::start(const std::set<int> &threadsBeforeInit) {
  const DefaultFloatEnvironment environment;
  stage = Stage::Off;
  Handshake handshake = shakeHands();
  if (handshake.options.check || handshake.options.reproducible != Reproducible::Off)
    new Runtime(std::move(handshake), threadsBeforeInit);
}

Runtime::Runtime(Handshake handshake, const std::set<int> &threadsBeforeInit)
    : job_(std::move(handshake.options), std::move(handshake.suppressions)),
      privateWorld_(handshake.world), record_(handshake.isOneNode) {
  if (options().check)
    crashes_.emplace();
  if (options().reproducible != Reproducible::Off)
    reductions_.emplace();
  if (isThorough())
    pendingBuffers_.emplace();
  if (!options().barrier)
    lateChecks_.emplace();
  if (!options().digests.empty()) {
    digests_.emplace(handshake.digestFile);
    requests_.needsStatuses = true;
  }
  stalledThreads_.noteLibraryThreads(threadsBeforeInit);
  MPI_Comm parent = MPI_COMM_NULL;
  if (PMPI(Comm_get_parent)(&parent); parent != MPI_COMM_NULL)
    noteOnce(Notice::OtherJob, false);

  // MPI_Finalize deletes the attributes of MPI_COMM_SELF, newest first, while MPI still works. So
  // this runs after the collectives that the program makes from its own.
  const auto onCopy = [](MPI_Comm, int, void *, void *, void *, int *isCopied) {
    return *isCopied = 0, MPI_SUCCESS;
  };
  const auto onDelete = [](MPI_Comm, int, void *, void *) { return get().stop(), MPI_SUCCESS; };
  int key = MPI_KEYVAL_INVALID;
  PMPI(Comm_create_keyval)(onCopy, onDelete, &key, nullptr);
  PMPI(Comm_set_attr)(MPI_COMM_SELF, key, nullptr);
  stage = options().check ? Stage::Checking : Stage::Reducing;
}

void Runtime::noteFinalize(const Caller &caller) {
  // A profiler's call of PMPI_Finalize comes second.
  if (finalizePath_ == 0) {
    finalizeCaller_ = caller;
    finalizePath_ = capturePath(caller);
  }
}

void Runtime::stop() {
  CallScope scope(Call::Finalize, finalizeCaller_);
  Communicator &world = *findCommunicator(MPI_COMM_WORLD);
  Signature signature(Call::Finalize, world.members);
  signature.call.path = finalizePath_;
  if (digests_)
    digestCollective(world, signature.call, nullptr);
  CollectiveScope(world, scope).agree(signature, Wait::Needed);
  agreeOnAllCommunicators(world);
  if (reductions_)
    reductions_->stop();
  if (options().check) {
    warnOfLeftovers();
    freeOrder_.compareAllRanks();
  }
  channel_.close();
  stage = Stage::Off;
  JobRecord::close();
  watchdog_.stop();
  if (digests_)
    digests_->close();
  if (crashes_)
    crashes_->stop();
  privateWorld_.stop();
}

} // namespace mpilint::wrappers
