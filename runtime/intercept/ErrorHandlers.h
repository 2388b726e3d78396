// Stands in for MPI_ERRORS_ARE_FATAL, unseen by the program, so that fatal errors get a report.
#pragma once

#include <mpi.h>

namespace mpilint {

/// For the world and MPI_COMM_SELF; communicators made from them inherit it.
void replaceFatalHandlers();

/// For each new window, which inherits no handler.
void replaceWindowHandler(MPI_Win window);

/// Whether an error on this object ends the job, as opposed to being the program's to handle.
bool errorsAreFatal(MPI_Comm comm);
bool windowErrorsAreFatal(MPI_Win window);
bool fileErrorsAreFatal(MPI_File file);

} // namespace mpilint
