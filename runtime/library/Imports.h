// The names that a loaded module takes from others.
#pragma once

#include "runtime/base/LoadedModules.h"

#include <array>
#include <string_view>

namespace mpilint::library {

/// A name may be visited more than once. The symbol table does not say how long it is, so this
/// goes by the relocations.
template <class Visit> void forEachImport(const LoadedModule &module, Visit visit) {
  std::array<std::uintptr_t, DT_NUM> values{};
  for (const auto &segment : module.segments)
    if (segment.p_type == PT_DYNAMIC)
      for (auto *entry = reinterpret_cast<const Elf64_Dyn *>(module.bytesOf(segment).data());
           entry->d_tag != DT_NULL; ++entry)
        if (entry->d_tag > 0 && entry->d_tag < DT_NUM)
          values[entry->d_tag] = entry->d_un.d_val;
  // The loader relocates these only where it may write to them.
  const auto addressIn = [&](int tag) {
    return module.holds(values[tag]) ? values[tag] : module.bias + values[tag];
  };
  const auto *symbols = reinterpret_cast<const Elf64_Sym *>(addressIn(DT_SYMTAB));
  const auto *names = reinterpret_cast<const char *>(addressIn(DT_STRTAB));
  for (const auto &[table, size] : {std::pair{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}})
    for (const Elf64_Rela &relocation :
         std::span(reinterpret_cast<const Elf64_Rela *>(addressIn(table)),
                   values[size] / sizeof(Elf64_Rela)))
      if (const auto index = ELF64_R_SYM(relocation.r_info);
          index != STN_UNDEF && symbols[index].st_shndx == SHN_UNDEF)
        visit(std::string_view(names + symbols[index].st_name));
}

} // namespace mpilint::library
