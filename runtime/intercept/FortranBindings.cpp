#include "runtime/intercept/FortranBindings.h"

#include <algorithm>
#include <cstdint>
#include <dlfcn.h>
#include <link.h>
#include <span>
#include <string_view>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

namespace mpilint {
namespace {

/// Open MPI's, then those of MPICH and of the MPIs derived from it.
bool isFortranLibrary(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  constexpr std::string_view stems[] = {"libmpi_mpifh", "libmpi_usempi", "libmpifort",
                                        "libmpichfort"};
  return std::ranges::any_of(stems, [&](std::string_view stem) { return name.starts_with(stem); });
}

/// The function of this name in the runtime itself, not in a library that it links.
void *ownFunction(const char *name) {
  static const Dl_info self = [] {
    Dl_info info{};
    dladdr(reinterpret_cast<void *>(&rebindFortranLibraries), &info);
    return info;
  }();
  static void *const library = dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  void *function = dlsym(library, name);
  Dl_info owner{};
  return function && dladdr(function, &owner) && owner.dli_fbase == self.dli_fbase ? function
                                                                                   : nullptr;
}

class LoadedLibrary {
public:
  explicit LoadedLibrary(const dl_phdr_info &info) : base_(info.dlpi_addr) {
    for (const auto &segment : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
      if (segment.p_type == PT_DYNAMIC)
        dynamic_ = reinterpret_cast<const Elf64_Dyn *>(base_ + segment.p_vaddr);
      if (segment.p_type == PT_GNU_RELRO) {
        // The loader protects only the whole pages of this range.
        const std::uintptr_t pageMask = ~static_cast<std::uintptr_t>(getpagesize() - 1);
        protectedBegin_ = (base_ + segment.p_vaddr) & pageMask;
        protectedEnd_ = (base_ + segment.p_vaddr + segment.p_memsz) & pageMask;
      }
    }
  }

  void rebind() const {
    if (protect(PROT_READ | PROT_WRITE) != 0)
      return;
    rebind(DT_JMPREL, DT_PLTRELSZ);
    rebind(DT_RELA, DT_RELASZ);
    protect(PROT_READ);
  }

private:
  int protect(int access) const {
    return mprotect(reinterpret_cast<void *>(protectedBegin_), protectedEnd_ - protectedBegin_,
                    access);
  }

  std::uintptr_t value(Elf64_Sxword tag) const {
    for (const Elf64_Dyn *entry = dynamic_; entry && entry->d_tag != DT_NULL; ++entry)
      if (entry->d_tag == tag)
        return entry->d_un.d_val;
    return 0;
  }

  /// glibc relocates these entries in place on most processors; other loaders do not.
  template <class Type> const Type *table(Elf64_Sxword tag) const {
    const std::uintptr_t address = value(tag);
    return reinterpret_cast<const Type *>(address < base_ ? base_ + address : address);
  }

  void rebind(Elf64_Sxword tableTag, Elf64_Sxword sizeTag) const {
    const auto *symbols = table<Elf64_Sym>(DT_SYMTAB);
    const char *names = table<char>(DT_STRTAB);
    for (const auto &relocation :
         std::span(table<Elf64_Rela>(tableTag), value(sizeTag) / sizeof(Elf64_Rela))) {
      const char *name = names + symbols[ELF64_R_SYM(relocation.r_info)].st_name;
      if (!std::string_view(name).starts_with("PMPI"))
        continue;
      if (void *wrapper = ownFunction(name + 1))
        *reinterpret_cast<void **>(base_ + relocation.r_offset) = wrapper;
    }
  }

  std::uintptr_t base_;
  const Elf64_Dyn *dynamic_ = nullptr;
  std::uintptr_t protectedBegin_ = 0;
  std::uintptr_t protectedEnd_ = 0;
};

} // namespace

__attribute__((constructor)) void rebindFortranLibraries() {
  // The loader holds a lock during the walk, so the look-ups come after it.
  std::vector<LoadedLibrary> libraries;
  dl_iterate_phdr(
      [](dl_phdr_info *info, std::size_t, void *found) {
        if (isFortranLibrary(info->dlpi_name))
          static_cast<decltype(libraries) *>(found)->emplace_back(*info);
        return 0;
      },
      &libraries);
  for (const LoadedLibrary &library : libraries)
    library.rebind();
}

} // namespace mpilint
