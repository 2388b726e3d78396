// The executable and the libraries of this process.
#pragma once

#include "runtime/base/Layers.h"

#include <algorithm>
#include <cstdint>
#include <link.h>
#include <optional>
#include <span>

namespace mpilint::base {

struct LoadedModule {
  const char *path = ""; ///< Empty for the executable.
  std::uintptr_t bias = 0;
  std::uintptr_t begin = UINTPTR_MAX;
  std::uintptr_t end = 0;
  std::span<const ElfW(Phdr)> segments;

  bool holds(std::uintptr_t address) const { return address >= begin && address < end; }
  std::span<const std::byte> bytesOf(const ElfW(Phdr) & segment) const {
    return {reinterpret_cast<const std::byte *>(bias + segment.p_vaddr), segment.p_memsz};
  }
};

/// In the order of loading. The loader holds a lock meanwhile, so `visit` must not call it.
template <class Visit> void forEachModule(Visit visit) {
  const auto describe = [](dl_phdr_info *info, std::size_t, void *visitor) {
    LoadedModule module{.path = info->dlpi_name,
                        .bias = info->dlpi_addr,
                        .segments = {info->dlpi_phdr, info->dlpi_phnum}};
    for (const auto &segment : module.segments) {
      if (segment.p_type == PT_LOAD) {
        module.begin = std::min(module.begin, module.bias + segment.p_vaddr);
        module.end = std::max(module.end, module.bias + segment.p_vaddr + segment.p_memsz);
      }
    }
    (*static_cast<Visit *>(visitor))(module);
    return 0;
  };
  dl_iterate_phdr(describe, &visit);
}

/// How many modules the process has loaded and unloaded so far.
struct LoaderCounts {
  unsigned long long loads = 0;
  unsigned long long unloads = 0;
};

inline LoaderCounts loaderCounts() {
  LoaderCounts counts;
  const auto read = [](dl_phdr_info *info, std::size_t, void *into) {
    *static_cast<LoaderCounts *>(into) = {info->dlpi_adds, info->dlpi_subs};
    return 1;
  };
  dl_iterate_phdr(read, &counts);
  return counts;
}

/// One that holds nothing, if the address lies in none.
template <class Pointer> LoadedModule moduleAt(Pointer address) {
  LoadedModule found;
  forEachModule([&](const LoadedModule &module) {
    if (module.holds(reinterpret_cast<std::uintptr_t>(address)))
      found = module;
  });
  return found;
}

} // namespace mpilint::base
