// Follows the requests of nonblocking and persistent collectives.
#pragma once

#include "runtime/agree/CollectiveCall.h"

#include <mpi.h>

namespace mpilint {

/// Call it inside the collective's scope, after the native call succeeded.
void trackCollective(MPI_Request request, const CollectiveCall &call);

} // namespace mpilint
