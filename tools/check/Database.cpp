// Reads compile_commands.json, and picks the commands for the files that the user named.
#include "tools/check/Database.h"

#include "tools/check/Flags.h"
#include "tools/support/Failure.h"

#include <nlohmann/json.hpp>

#include <cstring>
#include <sstream>

namespace mpilint {
namespace {

using nlohmann::json;
constexpr const char *databaseName = "compile_commands.json";

/// Resolves links too, so that one file has one name however it was reached.
fs::path resolve(const fs::path &path) {
  std::error_code error;
  fs::path resolved = fs::weakly_canonical(fs::absolute(path), error);
  return error ? fs::absolute(path).lexically_normal() : resolved;
}

CompileCommand commandOf(const json &entry, const fs::path &folder) {
  auto text = [&](const char *key) {
    if (!entry.contains(key) || !entry[key].is_string())
      throw Failure("this entry has no \"{}\" string", key);
    return entry[key].get<std::string>();
  };
  CompileCommand command;
  command.directory = resolve(folder / text("directory"));
  command.file = (command.directory / text("file")).lexically_normal();
  command.arguments =
      entry.contains("arguments") ? entry["arguments"].get<Words>() : splitCommand(text("command"));
  if (command.arguments.empty())
    throw Failure("this entry's command is empty");
  return command;
}

std::optional<fs::path> findDatabase(const Invocation &invocation) {
  if (fs::path named = invocation.buildPath; !named.empty())
    return fs::is_directory(named) ? named / databaseName : named;
  if (invocation.tail)
    return std::nullopt;
  fs::path folder = resolve(invocation.operands.empty() ? "." : invocation.operands.front());
  for (; folder.has_relative_path(); folder = folder.parent_path())
    for (const fs::path &candidate : {folder / databaseName, folder / "build" / databaseName})
      if (std::error_code ignored; fs::exists(candidate, ignored))
        return candidate;
  return std::nullopt;
}

std::size_t sharedDepth(const fs::path &a, const fs::path &b) {
  return std::distance(a.begin(), std::ranges::mismatch(a, b).in1);
}

/// A header or a new file borrows the flags of its closest neighbour in the same language.
CompileCommand borrowCommand(const fs::path &file, const std::vector<CompileCommand> &database) {
  const CompileCommand *best = nullptr;
  for (const CompileCommand &command : database)
    if (languageOf(command.file) == languageOf(file) ||
        (languageOf(file) == Language::Header && isSource(command.file)))
      if (!best || sharedDepth(command.file, file) > sharedDepth(best->file, file))
        best = &command;
  if (best) {
    fmt::print(stderr, "mpi-lint: note: '{}' is not in the database; using the flags of '{}'\n",
               displayPath(file), displayPath(best->file));
    return {best->directory, file, best->arguments};
  }
  bool cxx = languageOf(file) == Language::Header && file.extension() != ".h";
  return {fs::current_path(), file, {cxx ? "c++" : "cc"}};
}

/// Adds the commands for what the database does not hold.
void addOperand(const std::string &operand, const std::vector<CompileCommand> &database,
                const std::vector<fs::path> &resolved, std::vector<CompileCommand> &selected) {
  if (!fs::exists(operand))
    throw Failure("cannot read '{}': no such file", operand);
  fs::path path = resolve(operand);
  std::size_t before = selected.size();
  if (std::ranges::any_of(resolved, [&](const fs::path &file) { return isWithin(file, path); }))
    return;

  if (!fs::is_directory(path)) {
    if (languageOf(path) == Language::Other)
      throw Failure("'{}' is not a C or C++ source file{}", operand,
                    path.extension() == ".json" ? "; name a database with -p" : "");
    selected.push_back(borrowCommand(fs::absolute(operand).lexically_normal(), database));
    return;
  }
  if (database.empty())
    for (const fs::directory_entry &entry : fs::recursive_directory_iterator(path))
      if (entry.is_regular_file() && isSource(entry))
        selected.push_back(borrowCommand(entry, database));
  if (selected.size() == before)
    throw Failure("there is no C or C++ source file under '{}'{}", operand,
                  database.empty() ? "" : " in the database");
}

} // namespace

std::vector<CompileCommand> readDatabase(const fs::path &database) {
  auto text = readText(database);
  if (!text)
    throw Failure("cannot read '{}': {}; CMake writes one with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, "
                  "and 'bear -- make' does for Make",
                  database.string(), std::strerror(errno));
  std::istringstream stream(*text);
  auto position = [&] { return stream.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in); };
  std::streamoff entryStart = 0;
  auto malformed = [&](std::streamoff offset, std::string_view cause) {
    auto line = std::count(text->begin(), text->begin() + offset, '\n') + 1;
    return Failure("{}:{}: {}", database.string(), line, cause);
  };

  std::vector<CompileCommand> commands;
  fs::path folder = fs::absolute(database).parent_path();
  auto takeEntry = [&](int depth, json::parse_event_t event, json &value) {
    using Event = json::parse_event_t;
    if (depth > 1)
      return true;
    if (event != Event::object_end)
      entryStart = position();
    if (depth == 0 ? event != Event::array_start && event != Event::array_end
                   : event != Event::object_start && event != Event::object_end)
      throw Failure("a compilation database is an array of objects");
    if (event == Event::object_end)
      commands.push_back(commandOf(value, folder));
    return event != Event::object_end;
  };
  try {
    std::ignore = json::parse(stream, takeEntry);
  } catch (const json::parse_error &error) {
    std::string_view what = error.what();
    throw malformed(std::min(error.byte - 1, text->size()), what.substr(what.find(": ") + 2));
  } catch (const json::exception &) {
    throw malformed(entryStart, "this entry's \"arguments\" are not an array of strings");
  } catch (const Failure &failure) {
    throw malformed(entryStart, failure.what());
  }
  if (commands.empty())
    throw Failure("'{}' has no entries", database.string());
  return commands;
}

bool Selection::shows(const fs::path &file) const {
  return shown.empty() || std::ranges::any_of(shown, [&](const fs::path &wanted) {
           return isWithin(resolve(file), wanted);
         });
}

Selection selectCommands(const Invocation &invocation) {
  std::vector<CompileCommand> database;
  if (auto path = findDatabase(invocation))
    database = readDatabase(*path);
  if (invocation.operands.empty()) {
    if (database.empty())
      throw Failure("nothing to check; name source files, or a build folder with -p");
    return {database, {}};
  }
  std::vector<fs::path> resolved;
  for (const CompileCommand &command : database)
    resolved.push_back(resolve(command.file));
  Selection selection{database, {}};
  for (const std::string &operand : invocation.operands) {
    addOperand(operand, database, resolved, selection.commands);
    if (!database.empty())
      selection.shown.push_back(resolve(operand));
  }
  // Files that are no part of that program only borrow its flags.
  if (std::ranges::none_of(resolved, [&](const fs::path &file) { return selection.shows(file); }))
    selection.commands.erase(selection.commands.begin(),
                             selection.commands.begin() + std::ssize(database));
  return selection;
}

} // namespace mpilint
