// The start and end of a job's record.
#pragma once

#include <mpi.h>

namespace mpilint {

/// The recorder uses the tags below this one on the private communicator.
inline constexpr int firstFreeTag = 8;

/// Call it just before PMPI_Init, so that MPI's own threads can be told from the program's.
void prepareRecord();

/// Collective; call it in MPI_Init once `options` is set. `world` is the private duplicate of the
/// world, and `node` its MPI_COMM_TYPE_SHARED split in rank order. Sets `placement`. With checks
/// on, it also takes over fatal errors and signals. No RecordedCommunicator may exist before.
void startRecord(MPI_Comm world, MPI_Comm node);

/// Collective; call it after the agreement in MPI_Finalize, inside its CallScope, while MPI still
/// works. Warns of unfinished collectives and the order of frees, and removes the node's file.
/// The mapping stays, so scopes and RecordedCommunicators may outlive it.
void stopRecord();

} // namespace mpilint
