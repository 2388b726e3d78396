// Records which files the process has loaded where, so that its addresses can be named later.
#include "runtime/base/Files.h"
#include "runtime/base/LoadedModules.h"
#include "runtime/record/ElfNotes.h"
#include "runtime/recorder/LiveRecord.h"

#include <unistd.h>
#include <utility>

namespace mpilint::recorder {
namespace {

std::uint64_t buildIdOf(const LoadedModule &module) {
  std::uint64_t id = 0;
  for (const auto &segment : module.segments)
    if (segment.p_type == PT_NOTE)
      forEachNote(module.bytesOf(segment), "GNU", NT_GNU_BUILD_ID,
                  [&](ByteView note) { id = load<std::uint64_t>(note); });
  return id;
}

} // namespace

void LiveRecord::recordModules() {
  const std::lock_guard lock(moduleMutex_);
  if (const auto loads = loaderCounts().loads; std::exchange(loadsSeen_, loads) == loads)
    return;
  std::vector<ModuleRecord> modules;
  forEachModule([&](const LoadedModule &module) {
    modules.push_back(
        {module.bias, module.end, internText(pathOfModule(module.path)), buildIdOf(module)});
  });
  // A few sizes only, so that a program that keeps loading libraries reuses its chunks.
  void *fresh = allocateChunk(ChunkKind::Modules, roundUp(modules.size(), 8) * sizeof modules[0]);
  std::ranges::copy(modules, static_cast<ModuleRecord *>(fresh));
  if (void *old = std::exchange(modules_, fresh))
    releaseChunk(old);
}

} // namespace mpilint::recorder
