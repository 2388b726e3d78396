// Whether the runtime is at work: from MPI_Init to MPI_Finalize, unless the options turn it off.
#pragma once

namespace mpilint {

/// While false, every wrapper passes its call straight on.
inline bool following = false;

} // namespace mpilint
