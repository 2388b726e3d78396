// What a call of MPI does to values and to the sequence of collectives, by its parameters' roles.
#pragma once

#include "clang-plugin/analysis/execute/Execution.h"

namespace mpilint::execution {

void executeMpi(Execution &run, const CallInfo &info, CallFrame &frame);
Known knownArgument(const Execution &run, ValueId value);
void addEvent(Execution &run, Event event, Lane lane, const Instruction &call);
void require(Execution &run, ValueId value, PathId comm, Role role, TrailId chain,
             Assumptions assumes = {});
void believeLocal(Execution &run, ValueId value, std::optional<Known> operation, TrailId trail,
                  bool hasReducedCopy);
void storeAgreed(Execution &run, Reference to, Slot slot);

} // namespace mpilint::execution
