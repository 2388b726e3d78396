#include "runtime/reductions/Buffers.h"

#include "runtime/recorder/Job.h"

#include <array>
#include <unistd.h>

namespace mpilint::reductions {
namespace {

bool hasAccelerator() {
  // The drivers of NVIDIA, AMD, Intel and other accelerators, and WSL's.
  constexpr std::array drivers = {
      "/dev/nvidiactl",      "/dev/nvmap", "/dev/kfd", "/dev/dri/renderD128",
      "/dev/dri/renderD129", "/dev/accel", "/dev/dxg"};
  return std::ranges::any_of(drivers, [](const char *path) { return access(path, F_OK) == 0; });
}

} // namespace

Buffers::Buffers()
    : areOnHost(options().deviceBuffers == DeviceBuffers::Auto
                    ? !hasAccelerator()
                    : options().deviceBuffers == DeviceBuffers::No) {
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
