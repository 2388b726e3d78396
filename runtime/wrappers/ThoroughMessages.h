// What check=2 adds to sends and receives.
#pragma once

#include "runtime/usage/PendingBuffers.h"
#include "runtime/wrappers/MessageCall.h"

namespace mpilint::wrappers {

/// Warns of the current call's tags and buffers, and gives the memory that it touches.
BufferAccess checkMessage(const MessageCall &call);

/// For a request that the program is about to free.
void warnIfReceiving(MPI_Request request, Caller caller);

/// Whether to make the current call with `sendSynchronously`.
bool mayRelyOnBuffering(const Envelope &message);

/// Sends a copy, and waits until it is received. If that would deadlock, the copy stays behind.
/// The arguments must be valid.
int sendSynchronously(const MessageArguments &send, MPI_Comm comm, const Envelope &message);

} // namespace mpilint::wrappers
