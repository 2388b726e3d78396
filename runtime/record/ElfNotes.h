// The notes of an executable or library, which hold its build ID and its site tables.
#pragma once

#include "runtime/record/Chunks.h"

#include <link.h>

namespace mpilint::record {

/// Visits the content of each note of that owner and type in one PT_NOTE segment.
template <class Visit>
void forEachNote(ByteView notes, std::string_view owner, std::uint32_t type, Visit visit) {
  while (notes.size() > sizeof(ElfW(Nhdr))) {
    const auto note = load<ElfW(Nhdr)>(notes);
    const std::size_t content = sizeof note + roundUp(note.n_namesz, 4);
    if (note.n_type == type && note.n_namesz == owner.size() + 1 &&
        textOf(slice(notes, sizeof note, owner.size())) == owner)
      visit(slice(notes, content, note.n_descsz));
    notes = slice(notes, content + roundUp(note.n_descsz, 4));
  }
}

} // namespace mpilint::record
