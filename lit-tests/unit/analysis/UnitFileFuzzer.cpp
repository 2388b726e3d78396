// A libFuzzer target for the units in the cache.
#include "clang-plugin/ir/UnitFile.h"

#include <cstdlib>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char *data, std::size_t size) {
  const auto unit = mpilint::readUnit({data, size});
  if (unit && !mpilint::readUnit(mpilint::writeUnit(*unit)))
    std::abort();
  return 0;
}
