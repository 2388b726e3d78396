#include "runtime/recorder/Job.h"

#include <algorithm>
#include <array>
#include <unistd.h>

namespace mpilint::recorder {

bool areBuffersOnHost() {
  if (options().deviceBuffers != DeviceBuffers::Auto)
    return options().deviceBuffers == DeviceBuffers::No;
  // The drivers of NVIDIA, AMD, Intel and other accelerators, and WSL's.
  constexpr std::array drivers = {
      "/dev/nvidiactl",      "/dev/nvmap", "/dev/kfd", "/dev/dri/renderD128",
      "/dev/dri/renderD129", "/dev/accel", "/dev/dxg"};
  return std::ranges::none_of(drivers, [](const char *path) { return access(path, F_OK) == 0; });
}

} // namespace mpilint::recorder
