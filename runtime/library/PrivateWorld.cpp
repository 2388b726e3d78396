#include "runtime/library/PrivateWorld.h"

#include "runtime/library/Members.h"

namespace mpilint::library {

PrivateWorld::PrivateWorld(MPI_Comm duplicate) : comm(duplicate) {
  PMPI(Comm_set_errhandler)(comm, MPI_ERRORS_ARE_FATAL);
  int *limit = nullptr;
  int found = 0;
  PMPI(Comm_get_attr)(MPI_COMM_WORLD, MPI_TAG_UB, &limit, &found);
  highestTag = *limit;
  PMPI(Irecv)(nullptr, 0, MPI_BYTE, rankIn(comm), ProgressTag, comm, &neverComplete_);
}

void PrivateWorld::stop() {
  PMPI(Send)(nullptr, 0, MPI_BYTE, rankIn(comm), ProgressTag, comm);
  PMPI(Wait)(&neverComplete_, MPI_STATUS_IGNORE);
}

bool PrivateWorld::acceptsOp(MPI_Op op, MPI_Datatype type) {
  const std::scoped_lock lock(trialMutex_);
  // It is no duplicate of MPI_COMM_SELF, which would run the program's attribute callbacks.
  if (trialComm_ == MPI_COMM_NULL) {
    MPI_Group self = MPI_GROUP_NULL;
    PMPI(Comm_group)(MPI_COMM_SELF, &self);
    PMPI(Comm_create_group)(comm, self, 0, &trialComm_);
    PMPI(Group_free)(&self);
    PMPI(Comm_set_errhandler)(trialComm_, MPI_ERRORS_RETURN);
  }
  char unused = 0;
  return PMPI(Allreduce)(MPI_IN_PLACE, &unused, 0, type, op, trialComm_) == MPI_SUCCESS;
}

} // namespace mpilint::library
