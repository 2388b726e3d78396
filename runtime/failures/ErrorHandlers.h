// Stands in for MPI_ERRORS_ARE_FATAL, unseen by the program, so that fatal errors get a report.
#pragma once

#include "runtime/base/Part.h"
#include "runtime/library/Mpi.h"

namespace mpilint::failures {

class ErrorHandlers : public Part<ErrorHandlers> {
public:
  /// Replaces the default ones, which other communicators inherit, if checks are on.
  ErrorHandlers();

  /// What to set where the program sets `handler`. `ours` is one of the three below.
  MPI_Errhandler substitute(MPI_Errhandler handler, MPI_Errhandler ours);
  /// Turns what a query gave into what the program had set.
  void disguise(MPI_Errhandler &handler, MPI_Errhandler ours) const;

  /// For each new window, which inherits no handler.
  void replaceOn(MPI_Win window) const;

  /// Whether an error on it ends the job, as opposed to being the program's to handle.
  bool areFatalOn(MPI_Comm comm) const;

  MPI_Errhandler forCommunicators = MPI_ERRORS_ARE_FATAL;
  MPI_Errhandler forWindows = MPI_ERRORS_ARE_FATAL;
  MPI_Errhandler forFiles = MPI_ERRORS_ARE_FATAL;
  /// Whether the program has ever given a communicator a handler that is not fatal.
  std::atomic<bool> programHandlesErrors = false;
  std::atomic<MPI_Errhandler> programsOnWorld = MPI_ERRORS_ARE_FATAL;

private:
  /// Stands for no handler at all, where the program has set none.
  MPI_Errhandler byDefault_ = MPI_ERRORS_ARE_FATAL;
};

inline ErrorHandlers &errorHandlers() { return ErrorHandlers::get(); }

/// A function that calls the program's handler, except while errors are muted.
MPI_Comm_errhandler_function *mutableHandlerFor(MPI_Comm_errhandler_function *handler);

/// In a point-to-point call, a wait or a test, our handler only sets `threadState.deferredError`.
/// The wrapper marks the requests that failed, then calls this with the error of one, if it has it.
[[noreturn]] void failWithDeferredError(int cause = MPI_SUCCESS);

} // namespace mpilint::failures
