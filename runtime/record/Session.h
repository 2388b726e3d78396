// The start and end of a job's record.
#pragma once

#include <mpi.h>
#include <thread>

namespace mpilint {

/// The recorder uses the tags below this one on the private communicator.
inline constexpr int firstFreeTag = 8;

/// Waits for one of the runtime's own requests. MPI's wait may spin, which takes seconds with many
/// more ranks than processors.
template <class Meanwhile> void completeYielding(MPI_Request &request, Meanwhile meanwhile) {
  for (int done = 0; PMPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
    meanwhile();
    std::this_thread::yield();
  }
}

/// Call it just before PMPI_Init, so that MPI's own threads can be told from the program's.
void prepareRecord();

/// Collective; call it in MPI_Init once `options` is set. `world` is the private duplicate of the
/// world. Sets `placement`. With checks on, it also takes over fatal errors and signals. No
/// RecordedCommunicator may exist before.
void startRecord(MPI_Comm world, bool isOneNode);

/// Collective; call it after the agreement in MPI_Finalize, inside its CallScope, while MPI still
/// works. Warns of unfinished collectives and the order of frees, and removes the node's file.
/// The mapping stays, so scopes and RecordedCommunicators may outlive it.
void stopRecord();

} // namespace mpilint
