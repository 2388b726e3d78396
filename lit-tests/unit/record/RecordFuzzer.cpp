// A libFuzzer target for the record reader; docs/record-format.md tells how to run it.
#include "lit-tests/unit/record/ReadAnything.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer prescribes the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  mpilint::readAnything(std::as_bytes(std::span(data, size)));
  return 0;
}
