#include "tools/diagnosis/Origins.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace mpilint::diagnosis {
namespace {

namespace fs = std::filesystem;
using FileTime = std::chrono::sys_time<std::chrono::nanoseconds>;

bool isThere(const fs::path &path) {
  std::error_code error;
  return fs::exists(path, error);
}

/// As Spack, conda and `make install` leave it: headers and libraries, and nothing to build from.
bool isInstallPrefix(const fs::path &folder) {
  const auto has = [&](const char *name) { return isThere(folder / name); };
  return has("include") && (has("lib") || has("lib64")) &&
         std::ranges::none_of(std::array{".git", "src", "CMakeLists.txt", "Makefile"}, has);
}

bool isInstalled(const fs::path &file) {
  for (fs::path folder = file.parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    const fs::path name = folder.filename();
    const fs::path prefix = folder.parent_path();
    if (name == "site-packages" || name == "dist-packages" ||
        (name.native().starts_with("python3") && prefix.filename() == "lib"))
      return true;
    if ((name == "include" || name == "lib" || name == "lib64") &&
        (prefix == "/" || prefix == "/usr" || prefix == "/usr/local" || isInstallPrefix(prefix)))
      return true;
  }
  return file.native().starts_with("<frozen ");
}

std::optional<FileTime> modifiedAt(const fs::path &file) {
  std::error_code error;
  const fs::file_time_type time = fs::last_write_time(file, error);
  return error ? std::nullopt : std::optional(std::chrono::file_clock::to_sys(time));
}

} // namespace

void Origins::mark(StackFrame &frame, std::string_view module) {
  const std::string source = frame.line != 0 ? frame.file : "";
  const auto [entry, isNew] = known_.try_emplace({source, std::string(module)});
  Origin &origin = entry->second;
  if (isNew) {
    // As for `make`, a source that is newer than its product is not the one that was compiled. That
    // needs nothing of the compiler, and holds for a script too.
    FileTime builtAt = modifiedAt(module).value_or(FileTime::max());
    if (jobStartedAt_ != 0)
      builtAt = std::min<FileTime>(
          builtAt, FileTime(std::chrono::seconds(
                       std::clamp<std::int64_t>(jobStartedAt_, 0, UINT32_MAX) + 1)));
    const std::optional<FileTime> editedAt = modifiedAt(source);
    origin = {isInstalled(source) || (!editedAt && isInstalled(module)), editedAt > builtAt};
    if (origin.changed)
      changed_.insert(fs::path(source).filename());
  }
  frame.inLibrary = origin.inLibrary;
  frame.sourceChanged = origin.changed;
  if (frame.line == 0)
    frame.module = module;
}

std::string Origins::changedSourcesText() const {
  constexpr std::ptrdiff_t mostShown = 4;
  if (changed_.empty())
    return "";
  const std::ptrdiff_t shown = std::min(std::ssize(changed_), mostShown);
  return fmt::format(
      "Changed since the code that ran was built, and so not quoted: '{}'{}. Line numbers are "
      "those of the old source.",
      fmt::join(changed_.begin(), std::next(changed_.begin(), shown), "', '"),
      shown < std::ssize(changed_) ? fmt::format(" and {} more", changed_.size() - shown) : "");
}

} // namespace mpilint::diagnosis
