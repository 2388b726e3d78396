// What the option `digests` adds to calls: events in the log, for the data that goes in and out.
#pragma once

#include "runtime/agreement/Communicator.h"
#include "runtime/agreement/DataCall.h"
#include "runtime/recorder/DigestLog.h"
#include "runtime/waiting/RequestTable.h"
#include "runtime/wrappers/MessageCall.h"

namespace mpilint::wrappers {

/// A call's data, in a form that outlasts its datatypes and its communicator.
struct DigestedCall;
using DigestedPointer = std::shared_ptr<const DigestedCall>;

// Each of these two logs what goes into a call, unless that is persistent. `data` may be null.
DigestedPointer digestCollective(const Communicator &comm, const CollectiveCall &call,
                                 const DataCall *data);
DigestedPointer digestMessage(const Intercepted &intercepted, const MessageCall &call,
                              const Communicator *comm);

/// After the call has succeeded: logs what came out, or leaves that to the end of its request.
void endOrAwait(const DigestedPointer &digested, const MPI_Request *request,
                const MPI_Status *status);

/// For a probe that has found a message.
void digestProbe(const Intercepted &intercepted, const MessageCall &call, const Communicator &comm);

void digestStart(const TrackedRequest &entry);

/// For a request that a wait or a test has completed. `index` is its place if the library chose it
/// among several. The entry and the status may be null.
void digestCompletion(TrackedRequest *entry, const MPI_Status *status, std::optional<int> index,
                      PathId path);

} // namespace mpilint::wrappers
