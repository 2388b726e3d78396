// Whether the runtime may read the program's buffers itself.
#pragma once

namespace mpilint {

/// False if they may be a GPU's memory, which only MPI knows how to read. Set in MPI_Init.
inline bool buffersAreOnHost = false;

void findWhereBuffersAre();

} // namespace mpilint
