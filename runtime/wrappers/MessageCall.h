// The arguments of a point-to-point call, in one form for all of them.
#pragma once

#include "runtime/wrappers/Intercepted.h"

#if MPI_VERSION >= 4
#define MPILINT_ANY_COUNT(Name) PMPI(Name##_c)
#else
#define MPILINT_ANY_COUNT(Name) PMPI(Name)
#endif

namespace mpilint::wrappers {

/// One side of a call, as the program passed it.
struct MessageArguments {
  const void *buffer = nullptr;
  MPI_Count count = 0;
  MPI_Datatype type{};
  int rank = MPI_PROC_NULL;
  int tag = 0;

  /// The same message, from a copy of its data in `copy`.
  MessageArguments packedInto(std::vector<std::byte> &copy, MPI_Comm comm) const {
    std::conditional_t<MPI_VERSION >= 4, MPI_Count, int> size = 0, used = 0;
    MPILINT_ANY_COUNT(Pack_size)(count, type, comm, &size);
    copy.resize(size + 1);
    if (size != 0)
      MPILINT_ANY_COUNT(Pack)(buffer, count, type, copy.data(), size, &used, comm);
    return {copy.data(), used, MPI_PACKED, rank, tag};
  }
};

struct MessageCall {
  [[gnu::always_inline]] explicit MessageCall(const Arguments &arguments) {
    using enum Role;
    sends = arguments.read(Destination, send.rank);
    if (sends) {
      arguments.read(SendBuffer, send.buffer);
      arguments.read(SendCount, send.count);
      arguments.read(SendType, send.type);
      arguments.read(SendTag, send.tag);
    }
    receives = arguments.read(Source, receive.rank);
    arguments.read(RecvBuffer, receive.buffer);
    arguments.read(RecvCount, receive.count);
    arguments.read(RecvType, receive.type);
    arguments.read(RecvTag, receive.tag);
    arguments.read(Status, status);
    arguments.read(Flag, flag);
    arguments.read(Comm, comm);
  }

  MessageArguments send;
  MessageArguments receive;
  bool sends = false;
  bool receives = false;
  MPI_Comm comm{};
  MPI_Status *status = MPI_STATUS_IGNORE;
  int *flag = nullptr;
};

} // namespace mpilint::wrappers
