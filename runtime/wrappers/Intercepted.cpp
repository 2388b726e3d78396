#include "runtime/wrappers/Intercepted.h"

namespace mpilint::wrappers {

void *ExportedFunction::prepare(Call call, const char *symbol) {
  static constinit std::mutex mutex;
  const CallInfo &info = callInfo(call);
  for (std::uint8_t i = 0; i < info.parameterCount; ++i) {
    const std::scoped_lock lock(mutex);
    if (std::uint8_t &place = places[static_cast<std::size_t>(info.roles[i])]; place == 0)
      place = i + 1;
  }
  return bindFunction(next, symbol);
}

} // namespace mpilint::wrappers
