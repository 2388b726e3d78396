// Turns the command of any compiler into one that Clang's front end accepts.
#pragma once

#include "tools/check/Database.h"

namespace mpilint {

enum class Language { C, Cxx, Header, Fortran, Gpu, Other };

Language languageOf(const fs::path &file);
/// Whether it is a source file in C, C++, CUDA or HIP.
bool isSource(const fs::path &file);

struct ParseJob {
  fs::path directory;
  fs::path file;
  /// Only those that change what the source means; neither the compiler nor the file.
  Words flags;
  /// Asked for its own headers if the file does not parse without them.
  std::string compiler;

  auto key() const { return std::tie(file, directory, flags); }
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

/// The folder of the headers that come with the job's compiler, if that is GCC or an MPI wrapper.
std::optional<fs::path> compilerHeaders(const ParseJob &job);

ParsePlan planParsing(const std::vector<CompileCommand> &commands, const Invocation &invocation);

} // namespace mpilint
