// Turns the command of any compiler into one that Clang's front end accepts.
#pragma once

#include "tools/check/Database.h"

namespace mpilint {

enum class Language { C, Cxx, Header, Fortran, Gpu, Other };

Language languageOf(const fs::path &file);
/// Whether it is a C or C++ source file.
bool isSource(const fs::path &file);

struct ParseJob {
  fs::path directory;
  fs::path file;
  /// Only those that change what the source means; neither the compiler nor the file.
  Words flags;

  bool operator==(const ParseJob &) const = default;
};

struct SkippedFile {
  fs::path file;
  std::string reason;
};

struct ParsePlan {
  /// Sorted, without duplicates.
  std::vector<ParseJob> jobs;
  std::vector<SkippedFile> leftOut;
};

ParsePlan planParsing(const std::vector<CompileCommand> &commands, const Invocation &invocation);

} // namespace mpilint
