// Files, the environment and child processes.
#include "tools/support/System.h"

#include "tools/support/Failure.h"

#include <algorithm>
#include <cstring>
#include <fcntl.h>
#include <spawn.h>
#include <sstream>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

namespace mpilint {
namespace {

bool writeAll(std::FILE *stream, std::string_view contents) {
  return std::fwrite(contents.data(), 1, contents.size(), stream) == contents.size() &&
         std::fflush(stream) == 0;
}

bool writeFile(const fs::path &file, const char *mode, std::string_view contents) {
  std::FILE *stream = std::fopen(file.c_str(), mode);
  if (!stream)
    return false;
  bool written = writeAll(stream, contents);
  return std::fclose(stream) == 0 && written;
}

std::vector<char *> argumentVector(const Words &command) {
  std::vector<char *> pointers;
  for (const std::string &word : command)
    pointers.push_back(const_cast<char *>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

} // namespace

std::string environment(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

bool isTerminal(std::FILE *stream) {
  return isatty(fileno(stream)) && environment("TERM") != "dumb";
}

bool isWithin(const fs::path &path, const fs::path &folder) {
  return std::mismatch(path.begin(), path.end(), folder.begin(), folder.end()).second ==
         folder.end();
}

std::string displayPath(const fs::path &path) {
  static const fs::path here = fs::current_path();
  return here.has_relative_path() && isWithin(path, here) ? path.lexically_relative(here) : path;
}

std::optional<std::string> readAndClose(int descriptor) {
  std::string contents;
  char block[1 << 16];
  ssize_t size = 0;
  while ((size = read(descriptor, block, sizeof block)) > 0)
    contents.append(block, size);
  int cause = errno;
  close(descriptor);
  errno = cause;
  return size < 0 ? std::nullopt : std::optional(std::move(contents));
}

std::optional<std::string> readFile(const fs::path &file) {
  int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  return descriptor < 0 ? std::nullopt : readAndClose(descriptor);
}

std::optional<std::string> readText(const fs::path &file) {
  constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
  auto text = readFile(file);
  if (text && text->starts_with(byteOrderMark))
    text->erase(0, byteOrderMark.size());
  return text;
}

void replaceFile(const fs::path &file, std::string_view contents) {
  // The host is part of the name because clusters share their file systems.
  char host[256] = "";
  gethostname(host, sizeof host - 1);
  std::string draft = fmt::format("{}.{}-{}.tmp", file.string(), host, getpid());
  unlink(draft.c_str());
  if (writeFile(draft, "wxe", contents) && std::rename(draft.c_str(), file.c_str()) == 0)
    return;
  const char *cause = std::strerror(errno);
  unlink(draft.c_str());
  throw Failure("cannot write '{}': {}", file.string(), cause);
}

void writeOutput(const std::string &file, std::string_view contents) {
  bool toStdout = file.empty() || file == "-";
  if (!(toStdout ? writeAll(stdout, contents) : writeFile(file, "we", contents)))
    throw Failure("cannot write '{}': {}", toStdout ? "stdout" : file, std::strerror(errno));
}

std::optional<fs::path> findProgram(const std::string &name) {
  std::error_code ignored;
  if (name.find('/') != std::string::npos)
    return fs::is_regular_file(name, ignored) ? std::optional<fs::path>(name) : std::nullopt;
  std::istringstream folders(environment("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    fs::path candidate = fs::path(folder.empty() ? "." : folder) / name;
    if (access(candidate.c_str(), X_OK) == 0 && fs::is_regular_file(candidate, ignored))
      return candidate;
  }
  return std::nullopt;
}

std::optional<std::string> outputOf(const Words &command) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0)
    return std::nullopt;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  int error = posix_spawnp(&child, command[0].c_str(), &actions, nullptr,
                           argumentVector(command).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  auto output = readAndClose(ends[0]);
  int status = 0;
  if (error || waitpid(child, &status, 0) != child || status != 0)
    return std::nullopt;
  return output;
}

void execute(const Words &command) {
  execvp(command[0].c_str(), argumentVector(command).data());
  int cause = errno;
  fmt::print(stderr, "mpi-lint: error: cannot run '{}': {}\n", command[0], std::strerror(cause));
  std::exit(cause == ENOENT ? 127 : 126);
}

Words splitCommand(std::string_view command) {
  Words words;
  bool inWord = false;
  char quote = 0;
  for (std::size_t i = 0; i < command.size(); ++i) {
    char c = command[i];
    if (!quote && std::strchr(" \t\r\n", c)) {
      inWord = false;
      continue;
    }
    if (!std::exchange(inWord, true))
      words.emplace_back();
    bool escapes = c == '\\' && quote != '\'' && i + 1 < command.size() &&
                   (!quote || std::strchr("\"\\$`", command[i + 1]));
    if (escapes)
      words.back() += command[++i];
    else if (quote ? c == quote : c == '"' || c == '\'')
      quote = quote ? 0 : c;
    else
      words.back() += c;
  }
  return words;
}

std::string joinCommand(const Words &words) {
  std::string command;
  for (const std::string &word : words) {
    if (!command.empty())
      command += ' ';
    for (char c : word) {
      if (std::strchr(" \t\"'\\$`&|;<>()*?[]#~", c))
        command += '\\';
      command += c;
    }
  }
  return command;
}

} // namespace mpilint
