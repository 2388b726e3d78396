// Stands in for MPI_ERRORS_ARE_FATAL, unseen by the program, so that fatal errors get a report.
#pragma once

#include <atomic>
#include <mpi.h>

namespace mpilint {

/// For the world and MPI_COMM_SELF; communicators made from them inherit it. The private
/// duplicate of the world keeps the real handler.
void replaceFatalHandlers(MPI_Comm privateWorld);

/// For each new window, which inherits no handler.
void replaceWindowHandler(MPI_Win window);

/// Whether an error on this object ends the job, as opposed to being the program's to handle.
bool errorsAreFatal(MPI_Comm comm);

/// Whether the program has ever given a communicator a handler that is not fatal.
inline std::atomic<bool> programHandlesErrors = false;

/// In a point-to-point call, a wait or a test, our handler only sets `threadState.deferredError`.
/// The wrapper marks the requests that failed, then calls this with the error of one, if it has it.
[[noreturn]] void failWithDeferredError(int cause = MPI_SUCCESS);

} // namespace mpilint
