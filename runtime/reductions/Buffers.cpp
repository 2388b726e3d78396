#include "runtime/reductions/Buffers.h"

#include "runtime/recorder/Job.h"

namespace mpilint::reductions {

Buffers::Buffers() : areOnHost(areBuffersOnHost()) {
  PMPI(Comm_dup)(MPI_COMM_SELF, &self);
  PMPI(Comm_set_errhandler)(self, MPI_ERRORS_ARE_FATAL);
}

void Buffers::copyByMessage(const void *from, int fromCount, MPI_Datatype fromType, void *to,
                            int toCount, MPI_Datatype toType) {
  const std::scoped_lock lock(copying_);
  PMPI(Sendrecv)(from, fromCount, fromType, 0, 0, to, toCount, toType, 0, 0, self,
                 MPI_STATUS_IGNORE);
}

} // namespace mpilint::reductions
