// What the command line asks for. One definition yields the parser, --help, man pages and
// completion.
#pragma once

#include "tools/support/System.h"

#include <functional>

namespace mpilint {

enum class Format { Text, Json, Sarif, Html, GitHub, GitLab };

struct Invocation {
  std::string command;
  /// Files for `check`; the one operand of `report`, `status` and `explain`.
  Words operands;
  /// The command that `run` and `compile` start, or the flags after `--` for `check`.
  std::optional<Words> tail;
  std::string mpi;
  bool predict = false;

  Format format = Format::Text;
  std::string output;
  std::string color = "auto";
  std::string root;

  std::string buildPath;
  std::string checks;
  std::string project;
  std::string baseline;
  std::string newBaseline;
  std::string changes;
  std::string evidence;
  std::string cacheDir;
  unsigned jobs = 0;
  bool noCache = false;
  bool listCollective = false;
  bool listSummaries = false;
  bool verbose = false;

  std::string saveDir;
  std::string label;
  Words ignored;
  bool attach = false;
  bool full = false;

  /// The flags given to `config`, in order and without their dashes.
  Words queries;
  std::string shell;
  std::string manDir;
};

struct OptionInfo {
  /// With their dashes; none for an operand.
  Words names;
  /// Such as "FILE"; empty for a flag.
  std::string value;
  Words choices;
  std::string help;
};

struct CommandInfo {
  std::string name;
  std::string usage;
  std::string summary;
  std::string details;
  std::vector<OptionInfo> options;
};

/// `mpi-lint` itself, with an empty name, and then each command.
std::vector<CommandInfo> describeCommands();

/// Parses the arguments and calls `perform`. Prints help and errors. Gives the exit status.
int runCommandLine(int argc, char **argv, const std::function<int(const Invocation &)> &perform);

} // namespace mpilint
