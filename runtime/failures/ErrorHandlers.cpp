#include "runtime/failures/ErrorHandlers.h"

#include "runtime/base/Spelling.h"
#include "runtime/library/MutedErrors.h"
#include "runtime/library/PrivateWorld.h"
#include "runtime/reporting/RaiseIncident.h"

#include <cstdarg>
#include <fmt/format.h>
#include <utility>

namespace mpilint::failures {
namespace {

int classOf(int code) {
  int errorClass = MPI_ERR_UNKNOWN;
  PMPI(Error_class)(code, &errorClass);
  return errorClass;
}

std::string errorText(int code) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  PMPI(Error_string)(code, text.data(), &length);
  // MPICH adds a stack of its own functions, whose last line has the particulars.
  const auto lines = splitWords(text.data(), "\n");
  if (lines.size() < 2)
    return text.data();
  const std::string_view last = lines.back();
  return fmt::format("{} ({})", lines[0].substr(0, lines[0].find(", error stack")),
                     trim(last.substr(std::min(last.find(": "), last.size() - 1) + 1)));
}

[[noreturn]] void fail(int code, int status, Reach reach) {
  if (isCheckedProcess()) {
    hideBlockingCall();
    ThreadRecord &thread = thisThread();
    const bool known = thread.current.phase != Phase::Outside;
    thread.calls += known ? 0 : 1;
    unwindHere();
    std::string text =
        fmt::format("failed in {}: {}", known ? callInfo(thread.current.call).name : "an MPI call",
                    errorText(code));
    if (classOf(code) == MPI_ERR_TAG)
      text += fmt::format("; this MPI's tags go from 0 to {}", PrivateWorld::get().highestTag);
    recordIncident(IncidentKind::MpiError, text, thread);
    live().self->state = RankState::Crashed;
    reportFatal(reach);
  } else {
    writeAll(STDERR_FILENO, fmt::format("fatal MPI error: {}\n", errorText(code)));
  }
  abortJob(status);
}

template <class Handle> void onError(Handle *, int *code, ...) {
  if (MutedErrors::isActive())
    return;
  if (isChecking()) {
    const CurrentCall &current = thisThread().current;
    const Family family = callInfo(current.call).family;
    if (current.phase != Phase::Outside && family >= Family::Send && family <= Family::Test) {
      threadState.deferredError = *code;
      return;
    }
  }
  // The library may hold its lock while it calls a handler.
  fail(*code, classOf(*code), placement().threadMultiple ? Reach::Folder : Reach::Mpi);
}

/// MPICH gives an object no handler until the program sets one, and uses the world's meanwhile.
#ifdef OPEN_MPI
constexpr bool defaultsToWorld = false;
#else
constexpr bool defaultsToWorld = true;
#endif

void onErrorByDefault(MPI_Comm *comm, int *code, ...) {
  const MPI_Errhandler handler = errorHandlers().programsOnWorld;
  if (handler == MPI_ERRORS_ARE_FATAL)
    onError(comm, code);
  else if (handler != MPI_ERRORS_RETURN)
    PMPI(Comm_call_errhandler)(MPI_COMM_WORLD, *code);
}

template <class Handle>
MPI_Errhandler handlerOf(int (*get)(Handle, MPI_Errhandler *), Handle object) {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  // The object keeps it alive.
  if (get(object, &handler) == MPI_SUCCESS)
    if (MPI_Errhandler reference = handler; reference != MPI_ERRHANDLER_NULL)
      PMPI(Errhandler_free)(&reference);
  return handler;
}

/// A handler gets no argument of ours, so each of the program's functions needs a stand-in.
constinit std::array<std::atomic<MPI_Comm_errhandler_function *>, 32> programsHandlers{};

template <std::size_t Index> void standIn(MPI_Comm *comm, int *code, ...) {
  if (MutedErrors::isActive())
    return;
  // Open MPI passes a message and a null pointer, and MPICH a zero.
  va_list more;
  va_start(more, code);
  const char *message = va_arg(more, const char *);
  va_end(more);
  // It may leave by `longjmp`.
  BlockingCall *call = hideBlockingCall();
  programsHandlers[Index].load()(comm, code, message, nullptr);
  showBlockingCall(call);
}

} // namespace

MPI_Comm_errhandler_function *mutableHandlerFor(MPI_Comm_errhandler_function *handler) {
  static constexpr auto standIns = []<std::size_t... Index>(std::index_sequence<Index...>) {
    return std::array{&standIn<Index>...};
  }(std::make_index_sequence<programsHandlers.size()>());
  for (std::size_t index = 0; index < standIns.size() && handler != nullptr; ++index)
    if (MPI_Comm_errhandler_function *known = nullptr;
        programsHandlers[index].compare_exchange_strong(known, handler) || known == handler)
      return standIns[index];
  return handler;
}

ErrorHandlers::ErrorHandlers() {
  if (options().check) {
    PMPI(Comm_create_errhandler)(onError<MPI_Comm>, &forCommunicators);
    PMPI(Win_create_errhandler)(onError<MPI_Win>, &forWindows);
    PMPI(File_create_errhandler)(onError<MPI_File>, &forFiles);
  }
  byDefault_ = forCommunicators;
  if (options().check && defaultsToWorld)
    PMPI(Comm_create_errhandler)(onErrorByDefault, &byDefault_);
  for (MPI_Comm comm : {MPI_COMM_WORLD, MPI_COMM_SELF}) {
    if (handlerOf(PMPI(Comm_get_errhandler), comm) != MPI_ERRORS_ARE_FATAL)
      programHandlesErrors = true;
    else if (comm == MPI_COMM_WORLD || !defaultsToWorld)
      PMPI(Comm_set_errhandler)(comm, byDefault_);
  }
}

MPI_Errhandler ErrorHandlers::substitute(MPI_Errhandler handler, MPI_Errhandler ours) {
  if (handler != MPI_ERRORS_ARE_FATAL && ours == forCommunicators)
    programHandlesErrors = true;
  return handler == MPI_ERRORS_ARE_FATAL ? ours : handler;
}

void ErrorHandlers::disguise(MPI_Errhandler &handler, MPI_Errhandler ours) const {
  if (handler != ours && handler != byDefault_)
    return;
  PMPI(Errhandler_free)(&handler);
  // It has the real one, and only a query gives a reference that the program may free.
  PMPI(Comm_get_errhandler)(privateWorld(), &handler);
}

void ErrorHandlers::replaceOn(MPI_Win window) const {
  if (!defaultsToWorld && handlerOf(PMPI(Win_get_errhandler), window) == MPI_ERRORS_ARE_FATAL)
    PMPI(Win_set_errhandler)(window, forWindows);
}

bool ErrorHandlers::areFatalOn(MPI_Comm comm) const {
  const MPI_Errhandler handler = handlerOf(PMPI(Comm_get_errhandler), comm);
  if (handler == byDefault_ || handler == MPI_ERRORS_ARE_FATAL)
    return !defaultsToWorld || programsOnWorld == MPI_ERRORS_ARE_FATAL;
  return handler == forCommunicators;
}

void failWithDeferredError(int cause) {
  const int raised = std::exchange(threadState.deferredError, 0);
  fail(cause != MPI_SUCCESS ? cause : raised, classOf(raised), Reach::Mpi);
}

} // namespace mpilint::failures
