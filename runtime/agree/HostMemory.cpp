#include "runtime/agree/HostMemory.h"

#include "runtime/options/Options.h"

#include <algorithm>
#include <array>
#include <unistd.h>

namespace mpilint {

void findWhereBuffersAre() {
  // The drivers of NVIDIA, AMD, Intel and other accelerators, and WSL's.
  constexpr std::array drivers = {
      "/dev/nvidiactl",      "/dev/nvmap", "/dev/kfd", "/dev/dri/renderD128",
      "/dev/dri/renderD129", "/dev/accel", "/dev/dxg"};
  const auto exists = [](const char *path) { return access(path, F_OK) == 0; };
  buffersAreOnHost = options.deviceBuffers == DeviceBuffers::Auto
                         ? std::ranges::none_of(drivers, exists)
                         : options.deviceBuffers == DeviceBuffers::No;
}

} // namespace mpilint
