#include "runtime/wrappers/Intercepted.h"

namespace mpilint::wrappers {

void *ExportedFunction::prepare(Call call, const char *symbol) {
  static constinit std::mutex mutex;
  if (const std::scoped_lock lock(mutex); places == RolePlaces{})
    places = placesIn(callInfo(call));
  return bindFunction(next, symbol);
}

} // namespace mpilint::wrappers
