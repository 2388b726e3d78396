// A small Allreduce whose operands ride in the agreement, so that no second exchange is needed.
//
// It is used only where every order of combining gives the same bits, and it combines with MPI's
// own op, so the result is the native one. Floating-point sums of three or more go to the library.
#pragma once

#include "runtime/agree/Communicator.h"
#include "runtime/agree/DataCall.h"

namespace mpilint {

/// What this rank of an intracommunicator puts in its slot. If one declines, all call MPI.
Payload offerOperand(const Communicator &comm, const DataCall &data);

inline bool holdsOperand(const Payload &payload) { return payload.bytes.back() != std::byte{0}; }

/// After a `Needed` round that matched, if this rank offered. Returns false if another declined.
bool combineOperands(const Communicator &comm, const DataCall &data);

} // namespace mpilint
