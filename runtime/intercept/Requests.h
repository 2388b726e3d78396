// Follows the requests of nonblocking and persistent collectives.
#pragma once

#include "runtime/agree/CollectiveCall.h"

#include <functional>
#include <mpi.h>

namespace mpilint {

/// Call it inside the collective's scope, after the native call succeeded. `onComplete` runs in
/// the wait or test that completes a nonblocking request.
void trackCollective(MPI_Request request, const CollectiveCall &call,
                     std::function<void()> onComplete = nullptr);

} // namespace mpilint
