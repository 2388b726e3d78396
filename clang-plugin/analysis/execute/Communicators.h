// What is known of the communicator behind a handle or an object.
#pragma once

#include "clang-plugin/analysis/execute/Execution.h"

namespace mpilint::execution {

PathId communicatorOf(Execution &run, ValueId handle);
bool isInSerialObject(const Execution &run, PathId path);
/// Whether the call is given MPI_COMM_SELF, or an object that was made with it.
bool isSerial(const Execution &run, const CallFrame &frame);
void noteSerialOutputs(Execution &run, const CallFrame &frame);
bool canWaitOn(const Execution &run, PathId comm);
bool mayBeSubgroup(const Execution &run, PathId comm);
Assumptions reachOf(const Execution &run, PathId comm);
ValueId uniformOn(Execution &run, PathId comm, std::uint64_t number, Assumptions assumes = {});
ValueId newCommunicator(Execution &run, const CallInfo &info, PathId parent, Reference handle,
                        CallFrame &frame);

} // namespace mpilint::execution
