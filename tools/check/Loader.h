// Gets each file's unit, from the cache or from a parse, and links them into a program.
#pragma once

#include "clang-plugin/ir/Program.h"
#include "tools/check/Cache.h"
#include "tools/check/Flags.h"
#include "tools/check/Progress.h"

namespace mpilint {

inline Note noteOnFile(const fs::path &file, std::string message) {
  Note note;
  note.place.file = file;
  note.message = std::move(message);
  return note;
}

struct LoadedProgram {
  Program program;
  /// One for each file that is not in the program. They have been printed.
  std::vector<Note> failures;
  std::size_t files = 0;
  std::size_t cached = 0;
};

LoadedProgram loadProgram(const std::vector<ParseJob> &jobs, const Invocation &invocation,
                          Cache &cache, const ProgressBar &progress);

} // namespace mpilint
