// Blocking sends and receives while a reproducible reduction is under way.
//
// The library would advance a reduction of its own inside such a call, and other ranks may depend
// on that. Ours needs the thread, so here, and only here, a blocking call is made by polling.
#pragma once

#include "runtime/wrappers/MessageCall.h"

namespace mpilint::wrappers {

/// Returns once a receive or a probe would not block, or may.
void pollForMessage(const MessageArguments &receive, MPI_Comm comm,
                    std::span<const Envelope> envelopes);

/// For a call whose arguments are valid, and which sends to a peer. `base` tells the kind of send.
/// The status is left alone unless there is a peer to receive from.
int sendByPolling(Call base, MessageArguments send, const MessageArguments &receive, MPI_Comm comm,
                  MPI_Status *status, std::span<const Envelope> envelopes);

} // namespace mpilint::wrappers
