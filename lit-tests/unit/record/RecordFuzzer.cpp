// A libFuzzer target for the record reader; docs/record-format.md tells how to run it.
#include "runtime/diagnose/Diagnose.h"
#include "runtime/diagnose/SnapshotBuilder.h"
#include "runtime/diagnose/Text.h"
#include "tools/output/Formats.h"

using namespace mpilint;
using namespace mpilint::record;

namespace {

/// The diagnosis takes time in proportion to the job's size, and a random size is millions.
void addSmallJob(SnapshotBuilder &builder, ByteView image) {
  constexpr int largestJob = 64;
  std::vector<std::byte> copy(image.begin(), image.end());
  if (auto header = load<NodeHeader>(image);
      header.worldSize > largestJob && image.size() >= sizeof header) {
    header.worldSize %= largestJob;
    std::ranges::copy(bytesOf(header), copy.begin());
  }
  builder.add(copy);
}

} // namespace

/// The input is the files of one run folder, joined.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer prescribes the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  SnapshotBuilder builder;
  for (ByteView rest = std::as_bytes(std::span(data, size)); !rest.empty();) {
    const auto *next = static_cast<const std::byte *>(
        memmem(rest.data() + 1, rest.size() - 1, &magic, sizeof magic));
    const std::size_t length = next != nullptr ? next - rest.data() : rest.size();
    addSmallJob(builder, rest.first(length));
    rest = rest.subspan(length);
  }
  const Report report = diagnose(std::move(builder).finish());
  problemsText(report);
  statusText(report, {.everything = true});
  // These are much slower than the rest, so the length chooses.
  static Sources sources("/", {});
  if (size % 16 == 1)
    reportJson(report, sources);
  else if (size % 16 == 2)
    reportSarif(report, sources);
  return 0;
}
