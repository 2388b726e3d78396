// What an ELF file says about the libraries that it loads.
#include "tools/mpi-lint/Executable.h"

#include <algorithm>
#include <fcntl.h>
#include <gelf.h>
#include <sstream>
#include <unistd.h>

namespace mpilint {
namespace {

class ElfFile {
public:
  explicit ElfFile(const fs::path &file) : descriptor_(open(file.c_str(), O_RDONLY | O_CLOEXEC)) {
    elf_version(EV_CURRENT);
    elf_ = elf_begin(descriptor_, ELF_C_READ_MMAP, nullptr);
  }
  ElfFile(const ElfFile &) = delete;
  ~ElfFile() {
    elf_end(elf_);
    close(descriptor_);
  }

  bool valid() const { return elf_kind(elf_) == ELF_K_ELF; }

  template <typename Visit> void forEachSection(Visit visit) const {
    GElf_Shdr header;
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(elf_, section));)
      if (gelf_getshdr(section, &header))
        visit(header, section);
  }

  template <typename Visit> void forEachDefinition(GElf_Word table, Visit visit) const {
    forEachSection([&](const GElf_Shdr &header, Elf_Scn *section) {
      GElf_Sym symbol;
      if (header.sh_type == table)
        for (int i = 0; gelf_getsym(elf_getdata(section, nullptr), i, &symbol); ++i)
          if (symbol.st_shndx != SHN_UNDEF)
            visit(string(header.sh_link, symbol.st_name));
    });
  }

  std::string_view string(std::size_t table, std::size_t offset) const {
    const char *text = elf_strptr(elf_, table, offset);
    return text ? text : "";
  }

  std::string_view nameOf(const GElf_Shdr &header) const {
    std::size_t table = 0;
    elf_getshdrstrndx(elf_, &table);
    return string(table, header.sh_name);
  }

private:
  int descriptor_;
  Elf *elf_;
};

} // namespace

std::optional<Executable> Executable::read(const fs::path &file) {
  ElfFile elf(file);
  if (!elf.valid())
    return std::nullopt;
  Executable result;
  elf.forEachSection([&](const GElf_Shdr &header, Elf_Scn *section) {
    GElf_Dyn entry;
    if (header.sh_type == SHT_DYNAMIC) {
      for (int i = 0; gelf_getdyn(elf_getdata(section, nullptr), i, &entry); ++i)
        if (entry.d_tag == DT_NEEDED)
          result.needed.emplace_back(elf.string(header.sh_link, entry.d_un.d_val));
    } else if (elf.nameOf(header) == ".interp") {
      if (Elf_Data *data = elf_getdata(section, nullptr); data && data->d_buf && data->d_size)
        result.loader.assign(static_cast<const char *>(data->d_buf), data->d_size - 1);
    }
  });
  return result;
}

bool containsMpi(const fs::path &file) {
  bool found = false;
  ElfFile(file).forEachDefinition(SHT_SYMTAB,
                                  [&](std::string_view name) { found |= name == "PMPI_Finalize"; });
  return found;
}

std::set<std::string> exportedNames(const fs::path &file) {
  std::set<std::string> names;
  ElfFile(file).forEachDefinition(SHT_DYNSYM, [&](std::string_view name) { names.emplace(name); });
  return names;
}

std::vector<fs::path> loadedLibraries(const fs::path &file) {
  auto program = Executable::read(file);
  if (!program || program->needed.empty())
    return {};
  if (program->loader.empty())
    program = Executable::read("/proc/self/exe");
  // $ORIGIN is the folder of the file itself, not of a link to it.
  const Words command = {program.value().loader, "--list",
                         fs::weakly_canonical(fs::absolute(file))};
  std::istringstream listing(outputOf(command).value_or(""));
  std::vector<fs::path> files;
  // A line is "\tNAME => PATH (ADDRESS)", "\tPATH (ADDRESS)" or "\tNAME => not found".
  for (std::string line; std::getline(listing >> std::ws, line);) {
    line.resize(std::min({line.size(), line.rfind(" (0x"), line.rfind(" => not found")}));
    const std::size_t arrow = line.find(" => ");
    files.emplace_back(arrow == std::string::npos ? line : line.substr(arrow + 4));
  }
  return files;
}

} // namespace mpilint
