// For libFuzzer: any text is refused by name, or gives options that survive being written out.
#include "runtime/base/Options.h"

#include <cstdlib>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char *data, std::size_t size) {
  using namespace mpilint::base;
  const auto write = [](const Options &parsed) {
    std::string text;
    for (const OptionDescription &option : describeOptions(parsed))
      text += std::string(option.name) + "=" + option.value + ":";
    return text;
  };
  std::string written;
  try {
    written = write(parseOptions({data, size}));
  } catch (const OptionError &) {
    return 0;
  }
  if (write(parseOptions(written)) != written)
    std::abort();
  return 0;
}
