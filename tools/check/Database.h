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

struct Selection {
  /// All of the program, since a fault in one file may show only together with the others.
  std::vector<CompileCommand> commands;
  /// The files and folders whose findings are wanted, if they are only a part of it.
  std::vector<fs::path> shown;

  bool shows(const fs::path &file) const;
};

/// What an invocation of `check` means. Throws Failure.
Selection selectCommands(const Invocation &invocation);

} // namespace mpilint
