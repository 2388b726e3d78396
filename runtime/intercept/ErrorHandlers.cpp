#include "runtime/intercept/ErrorHandlers.h"

#include "runtime/intercept/Wrap.h"
#include "runtime/options/Spelling.h"
#include "runtime/record/Recorder.h"
#include "runtime/record/Signals.h"

#include <fmt/format.h>

namespace mpilint {

using namespace record;

namespace {

MPI_Errhandler forCommunicators = MPI_ERRHANDLER_NULL;
MPI_Errhandler forWindows = MPI_ERRHANDLER_NULL;
MPI_Errhandler forFiles = MPI_ERRHANDLER_NULL;
/// Keeps the real handler, since only a query gives a reference that the program may free.
MPI_Comm keeper = MPI_COMM_NULL;

int classOf(int code) {
  int errorClass = MPI_ERR_UNKNOWN;
  PMPI_Error_class(code, &errorClass);
  return errorClass;
}

std::string errorText(int code) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  PMPI_Error_string(code, text.data(), &length);
  // MPICH adds a stack of its own functions, whose last line has the particulars.
  const auto lines = splitWords(text.data(), "\n");
  if (lines.size() < 2)
    return text.data();
  const std::string_view last = lines.back();
  return fmt::format("{} ({})", lines[0].substr(0, lines[0].find(", error stack")),
                     trim(last.substr(std::min(last.find(": "), last.size() - 1) + 1)));
}

[[noreturn]] void fail(int code, int status, Reach reach) {
  if (live.isWatchedProcess()) {
    ThreadRecord &thread = thisThread();
    const bool known = thread.current.phase != Phase::Outside;
    thread.calls += known ? 0 : 1;
    unwindHere();
    recordIncident(IncidentKind::MpiError,
                   fmt::format("failed in {}: {}",
                               known ? callInfo(thread.current.call).name : "an MPI call",
                               errorText(code)),
                   thread);
    live.self->state = RankState::Crashed;
    reportFatal(reach);
  } else {
    fmt::print(stderr, "fatal MPI error: {}\n", errorText(code));
  }
  abortJob(status);
}

template <class Handle> void onError(Handle *, int *code, ...) {
  if (live.watching) {
    const CurrentCall &current = thisThread().current;
    const Family family = callInfo(current.call).family;
    if (current.phase != Phase::Outside && family >= Family::Send && family <= Family::Test) {
      threadState.deferredError = *code;
      return;
    }
  }
  // The library may hold its lock while it calls a handler.
  fail(*code, classOf(*code), placement.threadMultiple ? Reach::Folder : Reach::Mpi);
}

MPI_Errhandler substitute(MPI_Errhandler handler, MPI_Errhandler ours) {
  return handler == MPI_ERRORS_ARE_FATAL && ours != MPI_ERRHANDLER_NULL ? ours : handler;
}

template <class Handle>
int getHandler(int (*get)(Handle, MPI_Errhandler *), Handle object, MPI_Errhandler *handler,
               MPI_Errhandler ours) {
  const int result = get(object, handler);
  if (result != MPI_SUCCESS || *handler != ours || ours == MPI_ERRHANDLER_NULL)
    return result;
  PMPI_Errhandler_free(handler);
  return PMPI_Comm_get_errhandler(keeper, handler);
}

template <class Handle>
bool isFatal(int (*get)(Handle, MPI_Errhandler *), Handle object, MPI_Errhandler ours) {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  if (get(object, &handler) != MPI_SUCCESS)
    return false;
  const bool fatal = handler == ours || handler == MPI_ERRORS_ARE_FATAL;
  PMPI_Errhandler_free(&handler);
  return fatal;
}

} // namespace

void replaceFatalHandlers(MPI_Comm privateWorld) {
  keeper = privateWorld;
  PMPI_Comm_set_errhandler(keeper, MPI_ERRORS_ARE_FATAL);
  PMPI_Comm_create_errhandler(onError<MPI_Comm>, &forCommunicators);
  PMPI_Win_create_errhandler(onError<MPI_Win>, &forWindows);
  PMPI_File_create_errhandler(onError<MPI_File>, &forFiles);
  for (MPI_Comm comm : {MPI_COMM_WORLD, MPI_COMM_SELF}) {
    if (errorsAreFatal(comm))
      PMPI_Comm_set_errhandler(comm, forCommunicators);
    else
      programHandlesErrors = true;
  }
}

void replaceWindowHandler(MPI_Win window) {
  if (forWindows != MPI_ERRHANDLER_NULL && isFatal(PMPI_Win_get_errhandler, window, forWindows))
    PMPI_Win_set_errhandler(window, forWindows);
}

bool errorsAreFatal(MPI_Comm comm) {
  return isFatal(PMPI_Comm_get_errhandler, comm, forCommunicators);
}

void failWithDeferredError(int cause) {
  const int raised = std::exchange(threadState.deferredError, 0);
  fail(cause != MPI_SUCCESS ? cause : raised, classOf(raised), Reach::Mpi);
}

} // namespace mpilint

using namespace mpilint;

MPILINT_EXPORT int MPI_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler handler) {
  if (handler != MPI_ERRORS_ARE_FATAL)
    programHandlesErrors = true;
  return PMPI_Comm_set_errhandler(comm, substitute(handler, forCommunicators));
}

MPILINT_EXPORT int MPI_Win_set_errhandler(MPI_Win window, MPI_Errhandler handler) {
  return PMPI_Win_set_errhandler(window, substitute(handler, forWindows));
}

MPILINT_EXPORT int MPI_File_set_errhandler(MPI_File file, MPI_Errhandler handler) {
  return PMPI_File_set_errhandler(file, substitute(handler, forFiles));
}

MPILINT_EXPORT int MPI_Comm_get_errhandler(MPI_Comm comm, MPI_Errhandler *handler) {
  return getHandler(PMPI_Comm_get_errhandler, comm, handler, forCommunicators);
}

MPILINT_EXPORT int MPI_Win_get_errhandler(MPI_Win window, MPI_Errhandler *handler) {
  return getHandler(PMPI_Win_get_errhandler, window, handler, forWindows);
}

MPILINT_EXPORT int MPI_File_get_errhandler(MPI_File file, MPI_Errhandler *handler) {
  return getHandler(PMPI_File_get_errhandler, file, handler, forFiles);
}

// MPICH still offers the names from MPI-1.
#ifndef OPEN_MPI
MPILINT_EXPORT int MPI_Errhandler_set(MPI_Comm comm, MPI_Errhandler handler) {
  return MPI_Comm_set_errhandler(comm, handler);
}

MPILINT_EXPORT int MPI_Errhandler_get(MPI_Comm comm, MPI_Errhandler *handler) {
  return MPI_Comm_get_errhandler(comm, handler);
}
#endif
