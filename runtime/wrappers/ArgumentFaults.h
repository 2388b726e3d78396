// What becomes of a call whose arguments are wrong on this rank.
#pragma once

#include "runtime/agreement/LocalFaults.h"
#include "runtime/wrappers/Intercepted.h"

namespace mpilint::wrappers {

/// Ends the job or warns, as far as the program has not asked to handle errors itself. Returns
/// whether MPI will carry out the call. If not, it takes no number, since the program may go on
/// without the other members knowing of it.
bool reportFault(const LocalFault &fault, Call call, MPI_Comm comm, const DataCall &data);

/// For a communicator of one member, where no agreement compares what is sent with what is
/// received.
void reportAmountsToSelf(const CollectiveCall &call, MPI_Comm comm);

/// Passes on a call on a communicator that we do not know, which may be a null one.
int runUnfollowed(const Intercepted &intercepted, const CallScope &scope, MPI_Comm comm);

} // namespace mpilint::wrappers
