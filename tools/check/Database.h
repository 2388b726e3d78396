// Reads compile_commands.json, and picks the commands for the files that the user named.
#pragma once

#include "tools/support/CommandLine.h"

namespace mpilint {

struct CompileCommand {
  fs::path directory;
  /// Absolute.
  fs::path file;
  /// As written, starting with the compiler or its launcher.
  Words arguments;
};

/// Throws a Failure that names the line if the database is malformed.
std::vector<CompileCommand> readDatabase(const fs::path &database);

/// The commands that an invocation of `check` means. Throws Failure.
std::vector<CompileCommand> selectCommands(const Invocation &invocation);

} // namespace mpilint
