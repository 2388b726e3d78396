// The ways a program ends the job itself: MPI_Abort, and exit without MPI_Finalize.
#pragma once

#include "runtime/record/Image.h"
#include "runtime/recorder/Threads.h"

namespace mpilint::failures {

/// Any library's destructor may still call MPI_Finalize, so an exit is judged only after the last
/// of them. MPI no longer works by then, so the other nodes' records are gathered before the first.
class Exit : public Part<Exit> {
public:
  void beforeDestructors();
  void afterDestructors(int status);

private:
  bool report();

  std::vector<Image> images_;
  bool isLeftToAnother_ = false;
};

/// Call it before MPI_Abort. The program has given its own reason, so nothing is printed, and the
/// node's file stays.
void noteAbort(int code, const Caller &caller);

} // namespace mpilint::failures
