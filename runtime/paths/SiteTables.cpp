#include "runtime/base/LoadedModules.h"
#include "runtime/record/ElfNotes.h"
#include "runtime/record/NodeFile.h"

#include "runtime/paths/SiteTables.h"

#include <optional>
#include <stdexcept>
#include <zlib.h>

namespace mpilint::paths {
namespace {

constexpr std::size_t bestCompression = 1032; ///< The most that deflate can shrink anything by.

/// Throws `std::out_of_range` on a damaged table.
struct Reader {
  std::string_view rest;

  std::uint8_t byte() {
    const char first = rest.at(0);
    rest.remove_prefix(1);
    return first;
  }
  /// Returns the bits of a LEB128 number, and how many there were.
  std::pair<std::uint64_t, unsigned> digits() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 35; shift += 7) {
      const std::uint8_t digit = byte();
      value |= std::uint64_t{digit & 0x7FU} << shift;
      if (digit < 0x80)
        return {value, shift + 7};
    }
    throw std::out_of_range("number");
  }

  void number(std::uint32_t &value) { value = digits().first; }
  void offset(std::uint32_t &value, std::uint32_t near) {
    const auto [bits, width] = digits();
    value = near + (static_cast<std::int64_t>(bits << (64 - width)) >> (64 - width));
  }
  void id(std::uint32_t &value) {
    value = 0;
    for (unsigned shift = 0; shift < 32; shift += 8)
      value |= std::uint32_t{byte()} << shift;
  }
  void text(std::string &value) {
    while (const char c = static_cast<char>(byte()))
      value += c;
  }
  template <class T> void count(std::vector<T> &list) {
    const std::uint64_t size = digits().first;
    if (size > rest.size())
      throw std::out_of_range("count");
    list.resize(size);
  }
};

bool indicesHold(const SiteTable &table) {
  bool hold = true;
  const auto check = [&](const auto &guards, const SiteTable::Routine &routine) {
    for (const SiteTable::Guard &guard : guards)
      hold &= guard.branch < routine.branches.size();
  };
  for (const SiteTable::Routine &routine : table.routines) {
    hold &= routine.file < table.files.size();
    for (const SiteTable::Branch &branch : routine.branches)
      check(branch.guards, routine);
  }
  for (const SiteTable::Function &function : table.functions) {
    hold &= function.routine < table.routines.size();
    for (std::size_t i = 0; i < function.places.size(); ++i) {
      hold &= function.places[i].inlinedAt <= i;
      check(function.places[i].guards, table.routines.at(function.places[i].routine));
    }
  }
  return hold;
}

std::optional<SiteTable> unpack(std::string_view note) try {
  Reader packed{note};
  std::uint32_t size = 0;
  packed.id(size);
  std::string content(std::min<std::size_t>(size, note.size() * bestCompression), '\0');
  uLongf length = content.size();
  if (uncompress(reinterpret_cast<Bytef *>(content.data()), &length,
                 reinterpret_cast<const Bytef *>(packed.rest.data()), packed.rest.size()) != Z_OK)
    return std::nullopt;
  SiteTable table;
  Reader reader{content};
  transfer(reader, table);
  return indicesHold(table) ? std::optional(std::move(table)) : std::nullopt;
} catch (const std::out_of_range &) {
  return std::nullopt;
}

bool holdsSiteNotes(const ElfW(Phdr) & segment) {
  return segment.p_type == PT_NOTE && segment.p_align <= 4;
}

} // namespace

void SiteTables::addNotes(ByteView notes) {
  forEachNote(notes, siteNoteOwner, siteTableVersion, [&](ByteView note) {
    if (std::optional<SiteTable> table = unpack(textOf(note)))
      add(std::move(*table));
  });
}

void SiteTables::addLoadedModules() {
  forEachModule([&](const LoadedModule &module) {
    if (modules_.insert(module.path).second)
      for (const auto &segment : module.segments)
        if (holdsSiteNotes(segment))
          addNotes(module.bytesOf(segment));
  });
}

void SiteTables::addModule(const std::string &path) {
  const auto file = modules_.insert(path).second ? NodeFile::read(path) : nullptr;
  if (!file)
    return;
  // Through the program headers, which even a binary without sections has.
  const ByteView bytes = file->bytes();
  const auto header = load<ElfW(Ehdr)>(bytes);
  forEachElement<ElfW(Phdr)>(slice(bytes, header.e_phoff, header.e_phnum * sizeof(ElfW(Phdr))),
                             [&](const ElfW(Phdr) & segment) {
                               if (holdsSiteNotes(segment))
                                 addNotes(slice(bytes, segment.p_offset, segment.p_filesz));
                             });
}

void SiteTables::add(SiteTable table) {
  const SiteTable &kept = tables_.emplace_back(std::move(table));
  for (const SiteTable::Function &function : kept.functions)
    functions_.try_emplace(function.id, FunctionRef{&kept, &function});
  for (const SiteTable::Routine &routine : kept.routines)
    for (std::size_t i = 0; i < routine.branches.size(); ++i)
      if ((routine.branches[i].flags & SiteTable::Branch::Counted) != 0)
        branches_.try_emplace(routine.firstBranch + i,
                              BranchRef{&kept, &routine, &routine.branches[i]});
}

const SiteTables::FunctionRef *SiteTables::findFunction(FunctionId id) const {
  const auto found = functions_.find(id);
  return found == functions_.end() ? nullptr : &found->second;
}

const SiteTables::BranchRef *SiteTables::findBranch(BranchId id) const {
  const auto found = branches_.find(id);
  return found == branches_.end() ? nullptr : &found->second;
}

} // namespace mpilint::paths
