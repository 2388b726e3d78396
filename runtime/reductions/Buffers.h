// How a reduction gets at the program's buffers, which may be a GPU's memory.
#pragma once

#include "runtime/base/Part.h"
#include "runtime/library/Mpi.h"

#include <mutex>

namespace mpilint::reductions {

class Buffers : public Part<Buffers> {
public:
  Buffers();

  /// An MPI that accepts device memory in a reduction accepts it in a message too.
  void copyByMessage(const void *from, int fromCount, MPI_Datatype fromType, void *to, int toCount,
                     MPI_Datatype toType);

  /// If false, only MPI may read them.
  const bool areOnHost;
  /// A private duplicate of MPI_COMM_SELF, whose tag 0 is used for copies.
  MPI_Comm self = MPI_COMM_NULL;

private:
  std::mutex copying_;
};

} // namespace mpilint::reductions
