// Rewords a report for a Python script: its calls, its exceptions and its garbage collector.
#pragma once

#include "runtime/snapshot/Snapshot.h"
#include "tools/diagnosis/Report.h"

namespace mpilint::diagnosis {

/// A call of mpi4py on Python objects, which is made of several MPI calls.
struct ObjectCall {
  std::string text;   ///< Such as "comm.allreduce"; empty if there is none.
  std::string method; ///< Such as "allreduce".
};

/// The one that the MPI call in `activity` is part of. It is read from the script's source.
ObjectCall findObjectCall(const Stack &stack, std::string_view activity);

/// `thread` is one of the party's.
void putInPythonTerms(Party &party, const ThreadSnapshot &thread);

/// Adds the cause where Python supplies it, and takes back hints that do not fit a script.
void explainInPythonTerms(const Snapshot &snapshot, Problem &problem);

} // namespace mpilint::diagnosis
