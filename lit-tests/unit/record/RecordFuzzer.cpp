// A libFuzzer target for the record reader; docs/record-format.md tells how to run it.
#include "runtime/snapshot/SnapshotBuilder.h"
#include "tools/diagnosis/Diagnose.h"
#include "tools/diagnosis/Text.h"
#include "tools/output/Formats.h"

#include <random>

using namespace mpilint;
using namespace mpilint::diagnosis;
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

/// The header and the chunks of each image.
std::vector<ByteView> partsOf(ByteView rest) {
  std::vector<ByteView> parts;
  while (rest.size() > sizeof(NodeHeader)) {
    parts.push_back(rest.first(sizeof(NodeHeader)));
    rest = slice(rest, sizeof(NodeHeader) + load<NodeHeader>(rest).textUsed);
    for (auto chunk = takeChunk(rest); chunk && chunk->kind != ChunkKind::End;
         chunk = takeChunk(rest))
      if (!chunk->bytes.empty())
        parts.push_back(chunk->bytes);
  }
  return parts;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer prescribes the names.
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t *data, std::size_t size, std::size_t most);

/// Most changes of length only cut a record short, so mostly one field of one chunk is changed.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t *data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  std::minstd_rand random(seed);
  const ByteView all = std::as_bytes(std::span(data, size));
  const std::vector<ByteView> parts = partsOf(all);
  if (parts.empty() || random() % 8 == 0)
    return LLVMFuzzerMutate(data, size, most);
  const ByteView part = parts[random() % parts.size()];
  const std::size_t width = std::size_t{1} << random() % 4;
  std::uint8_t *field =
      data + (part.data() - all.data()) + random() % (part.size() / width) * width;
  if (const std::uint64_t small = random() % 8; random() % 2 == 0)
    std::memcpy(field, &small, width);
  else
    LLVMFuzzerMutate(field, width, width);
  return size;
}

/// The input is the files of one run folder, joined.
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
// NOLINTEND(readability-identifier-naming)
