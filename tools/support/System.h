// Files, the environment and child processes.
#pragma once

#include <cstdio>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mpilint {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// Empty if the variable is not set.
std::string environment(const char *name);

/// Whether the stream is a terminal that understands escape sequences.
bool isTerminal(std::FILE *stream);

/// Whether `path` is `folder` or lies under it, going by their spelling.
bool isWithin(const fs::path &path, const fs::path &folder);
/// Relative to the working folder if it lies under it, so that it is short and editors follow it.
std::string displayPath(const fs::path &path);

/// Nothing, with errno set, if it cannot be read.
std::optional<std::string> readAndClose(int descriptor);
std::optional<std::string> readFile(const fs::path &file);
/// As readFile, less a byte order mark.
std::optional<std::string> readText(const fs::path &file);
/// Readers see the old contents or the new, even after an interruption. Throws Failure.
void replaceFile(const fs::path &file, std::string_view contents);
/// To `file`, or to stdout if that is empty or "-". Throws Failure.
void writeOutput(const std::string &file, std::string_view contents);

/// Looks a command up as the shell does.
std::optional<fs::path> findProgram(const std::string &name);
/// What the command prints to stdout, if it succeeds.
std::optional<std::string> outputOf(const Words &command);
/// Becomes the command. Ends with 127 or 126, as a shell does, if it cannot.
[[noreturn]] void execute(const Words &command);

/// Splits at white space, minding quotes and backslashes.
Words splitCommand(std::string_view command);
/// The inverse of splitCommand, fit for a shell.
std::string joinCommand(const Words &words);

inline void append(Words &words, const Words &more) {
  words.insert(words.end(), more.begin(), more.end());
}

} // namespace mpilint
