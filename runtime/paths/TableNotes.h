// Reads the tables that the plugin stores in ELF notes.
#pragma once

#include "runtime/record/ElfNotes.h"
#include "runtime/record/NodeFile.h"

#include <optional>
#include <stdexcept>
#include <zlib.h>

namespace mpilint::paths {

/// Throws `std::out_of_range` on a damaged table.
struct TableReader {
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

/// Nothing if the note is damaged. The table's indices are still to be checked.
template <class Table> std::optional<Table> unpack(ByteView note) try {
  constexpr std::size_t bestCompression = 1032; // The most that deflate can shrink anything by.
  TableReader packed{textOf(note)};
  std::uint32_t size = 0;
  packed.id(size);
  std::string content(std::min<std::size_t>(size, note.size() * bestCompression), '\0');
  uLongf length = content.size();
  if (uncompress(reinterpret_cast<Bytef *>(content.data()), &length,
                 reinterpret_cast<const Bytef *>(packed.rest.data()), packed.rest.size()) != Z_OK)
    return std::nullopt;
  Table table;
  TableReader reader{content};
  transfer(reader, table);
  return table;
} catch (const std::out_of_range &) {
  return std::nullopt;
}

inline bool holdsSiteNotes(const ElfW(Phdr) & segment) {
  return segment.p_type == PT_NOTE && segment.p_align <= 4;
}

/// Through the program headers, which even a binary without sections has.
template <class Visit> void forEachNoteSegment(const std::string &path, Visit visit) {
  const auto file = NodeFile::read(path);
  if (!file)
    return;
  const ByteView bytes = file->bytes();
  const auto header = load<ElfW(Ehdr)>(bytes);
  forEachElement<ElfW(Phdr)>(slice(bytes, header.e_phoff, header.e_phnum * sizeof(ElfW(Phdr))),
                             [&](const ElfW(Phdr) & segment) {
                               if (holdsSiteNotes(segment))
                                 visit(slice(bytes, segment.p_offset, segment.p_filesz));
                             });
}

} // namespace mpilint::paths
