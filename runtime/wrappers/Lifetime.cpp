// The calls that begin and end a job, and what is said if none of them was seen.
#include "runtime/reporting/Notice.h"
#include "runtime/waiting/LibraryWait.h"
#include "runtime/wrappers/LocalRanks.h"
#include "runtime/wrappers/Runtime.h"
#include "runtime/wrappers/UnwrappedCalls.h"
#include "runtime/wrappers/Wrap.h"

#include <cstdarg>
#include <cstdio>
#include <mpilint/label.h>

namespace mpilint::wrappers {
namespace {

template <class Invoked> int onInit(const Invoked &invoked) {
  const std::set<int> threads = listThreads();
  const int result = invoked.callNative();
  // A profiler may have called our PMPI_Init meanwhile.
  if (result == MPI_SUCCESS && stage == Stage::BeforeInit && !isLoadedBeforeRuntime())
    Runtime::start(threads);
  return result;
}

template <class Invoked> int onFinalize(const Invoked &invoked) {
  if (!isFollowing())
    return invoked.callNative();
  checkThreadLevel(Call::Finalize, invoked.caller);
  const CallScope scope(Call::Finalize, invoked.caller);
  Runtime::get().noteFinalize(invoked.caller);
  const LibraryWait wait;
  return invoked.callNative();
}

template <class Invoked> int onAbort(const Invoked &invoked) {
  noteAbort(std::get<1>(invoked.arguments), invoked.caller);
  return invoked.callNative();
}

template <class Invoked> int onCreateFromGroup(const Invoked &invoked) {
  const int result = invoked.callNative();
  if (const MPI_Comm *made = invoked.template get<Role::NewComm>();
      result == MPI_SUCCESS && *made != MPI_COMM_NULL)
    noteOnce(Notice::Session, rankIn(*made) == 0 && (!Job::exists() || placement().rank == 0));
  return result;
}

const pid_t processAtLoad = getpid();

/// Silence must not pass for a clean result.
[[gnu::destructor]] void noteIfUnseen() {
  if (getpid() != processAtLoad || isBehindOtherRuntime())
    return;
  std::string note;
  if (stage == Stage::BeforeInit && hasInitializedAnyMpi())
    note = "nothing was checked, because the program reached MPI past the runtime; start it with "
           "'mpi-lint run', and have it call MPI's functions by their global names";
  else if (!hasNotedUnwrappedCalls) // Modules may come after MPI_Init, and sessions need none.
    note = UnwrappedCalls::find().note;
  if (!note.empty() && isFirstRankOrUnknown())
    writeAll(STDERR_FILENO, "mpi-lint: note: " + note + "\n");
}

} // namespace
} // namespace mpilint::wrappers

MPILINT_DEFINE(onInit, MPI_Init, Init, 2)
MPILINT_DEFINE(onInit, MPI_Init_thread, Init_thread, 4)
MPILINT_DEFINE(onFinalize, MPI_Finalize, Finalize, 0)
MPILINT_DEFINE(onAbort, MPI_Abort, Abort, 2)

extern "C" void mpilint_label(const char *format, ...) {
  using namespace mpilint::recorder;
  if (!isChecking())
    return;
  auto &label = thisThread().label.bytes;
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(label.data(), label.size(), format, arguments);
  va_end(arguments);
  if (DigestLog::exists())
    DigestLog::get().add({.kind = EventKind::Label}, bytesOfText(thisThread().label.view()));
}

MPILINT_IF_Mpi4(MPILINT_DEFINE, onCreateFromGroup, Comm_create_from_group, 5)
