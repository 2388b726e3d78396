// The owner of all that the runtime keeps for a job, from MPI_Init on.
#pragma once

#include "runtime/agreement/Communicators.h"
#include "runtime/agreement/LateChecks.h"
#include "runtime/agreement/PendingDuplicates.h"
#include "runtime/failures/Crashes.h"
#include "runtime/failures/ErrorHandlers.h"
#include "runtime/failures/Exit.h"
#include "runtime/library/Datatypes.h"
#include "runtime/recorder/DigestLog.h"
#include "runtime/recorder/LiveHandles.h"
#include "runtime/reductions/Engine.h"
#include "runtime/reporting/MpiChannel.h"
#include "runtime/usage/Epochs.h"
#include "runtime/usage/PendingBuffers.h"
#include "runtime/usage/ThreadLevel.h"
#include "runtime/waiting/RequestTable.h"
#include "runtime/waiting/StalledThreads.h"
#include "runtime/waiting/Watchdog.h"
#include "runtime/wrappers/JobRecord.h"
#include "runtime/wrappers/StartupHandshake.h"

namespace mpilint::wrappers {

/// Its members start in their order here, and each may use those before it.
class Runtime : public Part<Runtime> {
public:
  /// Collective, after the library's MPI_Init. It makes the runtime unless the options turn it off.
  static void start(const std::set<int> &threadsBeforeInit);

  /// Notes where MPI_Finalize was called, which the callback that stops the runtime cannot see.
  void noteFinalize(const Caller &caller);

private:
  Runtime(Handshake handshake, const std::set<int> &threadsBeforeInit);
  void stop();

  Job job_;
  PrivateWorld privateWorld_;
  JobRecord record_;
  Threads threads_;
  RecordedGroups groups_;
  Traffic traffic_;
  LiveHandles liveHandles_;
  Datatypes datatypes_;
  MpiChannel channel_;
  DiagnosisProgram diagnosisProgram_;
  SuppressedStacks suppressedStacks_;
  RequestTable requests_;
  StalledThreads stalledThreads_;
  Watchdog watchdog_;
  ErrorHandlers errorHandlers_;
  Exit exit_;
  std::optional<Crashes> crashes_;
  FreeOrder freeOrder_;
  PendingDuplicates pendingDuplicates_;
  Communicators communicators_;
  std::optional<Engine> reductions_;
  ThreadLevel threadLevel_;
  Epochs epochs_;
  std::optional<PendingBuffers> pendingBuffers_;
  std::optional<LateChecks> lateChecks_;
  std::optional<DigestLog> digests_;

  Caller finalizeCaller_;
  PathId finalizePath_ = 0;
};

} // namespace mpilint::wrappers
