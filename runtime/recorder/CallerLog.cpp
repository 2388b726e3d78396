#include "runtime/recorder/CallerLog.h"

#include "runtime/base/Files.h"
#include "runtime/base/Hash.h"
#include "runtime/base/LoadedModules.h"
#include "runtime/recorder/Capture.h"
#include "runtime/recorder/Python.h"

#include <ranges>

namespace mpilint::recorder {
namespace {

/// An address as its module's file name and an offset, which address randomisation leaves alone.
std::uint64_t stableAddress(std::uint64_t address) {
  if (ScriptPlace::isOne(address))
    return stableScriptPlace(address);
  const LoadedModule module = moduleAt(address);
  return module.holds(address)
             ? mix(std::hash<std::string_view>()(fileNameOf(module.path)), address - module.bias)
             : 0;
}

} // namespace

std::uint64_t CallerLog::stableHash(std::span<const std::uint64_t> callers) {
  std::uint64_t hash = 0;
  for (const std::uint64_t address : callers) {
    const auto [entry, isNew] = stable_.try_emplace(address);
    if (isNew)
      entry->second = stableAddress(address);
    hash = mix(hash, entry->second);
  }
  return hash;
}

void CallerLog::add(RankCallers &area, PathId path, std::span<const std::uint64_t> callers) {
  std::uint32_t used = area.nodesUsed;
  if (!commitInPathArea(&area.nodes[used], (callers.size() + 1) * sizeof(CallerNode)))
    return;
  std::uint32_t parent = 0;
  for (const std::uint64_t address : callers | std::views::reverse) {
    const auto [child, isNew] = children_.try_emplace({parent, address}, used + 1);
    if (isNew)
      area.nodes[used++] = {address, parent, 0};
    parent = child->second;
  }
  area.nodes[used++] = {path, parent, 1};
  shared(area.nodesUsed).store(used, std::memory_order_release);
}

} // namespace mpilint::recorder
