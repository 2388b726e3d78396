// What the record keeps about this process: its modules, settings, threads and stacks.
#pragma once

#include "runtime/record/Layout.h"

#include <string>

namespace mpilint::record {

/// Cheap unless a library has been loaded since the last time. `again` forgets that time.
void recordModules(bool again = false);

/// The MPI and fabric settings among these NAME=value strings, sorted, one a line. Those that
/// could be secret, or that only tell a process its place in the job, are left out.
std::string selectSettings(const char *const *environment);

/// Call these just before and after PMPI_Init: threads that appear in between are MPI's or ours.
void noteThreadsBeforeInit();
void noteThreadsAfterInit();
/// Whether each thread that the program made is inside an MPI call.
bool allThreadsAreInMpi(int localRank);

/// Unwinds the calling thread into its record, from the frame that `firstAddress` lies in if there
/// is one. It allocates nothing.
void captureStack(ThreadRecord &thread, std::uint64_t firstAddress);

} // namespace mpilint::record
