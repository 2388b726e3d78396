// The runtime's own duplicate of MPI_COMM_WORLD, which carries all of its messages.
#pragma once

#include "runtime/base/Part.h"
#include "runtime/library/Mpi.h"

#include <mutex>
#include <thread>

namespace mpilint::library {

/// The rounds of agreement use the tags from `FirstRoundTag` on.
enum PrivateTag : int {
  QueryTag,
  AnswerTag,
  ProgressTag,
  ObservationsTag,
  CheckpointTag,
  FirstRoundTag
};

/// Waits for one of the runtime's own requests. MPI's wait may spin, which takes seconds with many
/// more ranks than processors.
template <class Meanwhile> void completeYielding(MPI_Request &request, Meanwhile meanwhile) {
  for (int done = 0; PMPI(Test)(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
    meanwhile();
    std::this_thread::yield();
  }
}

inline void completeYielding(MPI_Request &request) {
  completeYielding(request, [] {});
}

class PrivateWorld : public Part<PrivateWorld> {
public:
  explicit PrivateWorld(MPI_Comm duplicate);
  void stop();

  /// Lets the library advance all of its work once. A probe would not on every transport.
  void driveProgress() const {
    int done = 0;
    PMPI(Request_get_status)(neverComplete_, &done, MPI_STATUS_IGNORE);
  }

  /// Whether this MPI reduces that type with that op. Each has more pairs than the standard.
  bool acceptsOp(MPI_Op op, MPI_Datatype type);

  const MPI_Comm comm;
  int highestTag = 0;

private:
  MPI_Request neverComplete_ = MPI_REQUEST_NULL;
  std::mutex trialMutex_;
  MPI_Comm trialComm_ = MPI_COMM_NULL;
};

inline MPI_Comm privateWorld() { return PrivateWorld::get().comm; }
inline void driveProgress() { PrivateWorld::get().driveProgress(); }

} // namespace mpilint::library
