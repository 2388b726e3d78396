// The user's source files, as the output formats show and name them.
#include "tools/output/Sources.h"

#include "tools/support/Failure.h"

#include <set>

namespace mpilint {
namespace {

fs::path findRoot(std::vector<fs::path> files) {
  // A build that maps its prefix leaves relative paths, which share no folder with the others.
  std::erase_if(files, [](const fs::path &file) { return !file.native().starts_with('/'); });
  if (files.empty())
    files = {fs::current_path()};
  // The outermost, since a project's submodules and fetched dependencies lie within it.
  fs::path checkout, shared = files.front().parent_path();
  std::set<fs::path> seen;
  bool anyHere = false;
  for (const fs::path &file : files) {
    for (fs::path folder = file; folder.has_relative_path() && seen.insert(folder).second;
         folder = folder.parent_path())
      if (std::error_code ignored; fs::exists(folder / ".git", ignored)) {
        if (checkout.empty() || isWithin(checkout, folder))
          checkout = folder;
        break;
      }
    while (!isWithin(file, shared))
      shared = shared.parent_path();
    anyHere = anyHere || isWithin(file, fs::current_path());
  }
  return !checkout.empty() ? checkout : anyHere ? fs::current_path() : shared;
}

} // namespace

Sources::Sources(const std::string &root, const std::vector<fs::path> &files) {
  if (!root.empty() && !fs::is_directory(root))
    throw Failure("--root: '{}' is not a folder", root);
  root_ = fs::weakly_canonical(root.empty() ? findRoot(files) : fs::path(root));
}

fs::path Sources::relative(const fs::path &file) const {
  if (file.is_relative())
    return file;
  std::error_code ignored;
  fs::path known = isWithin(file, root_) ? file : fs::weakly_canonical(file, ignored);
  return isWithin(known, root_) ? known.lexically_relative(root_) : file;
}

const Sources::File &Sources::load(const std::string &file) {
  auto [entry, added] = files_.try_emplace(file);
  std::error_code ignored;
  if (!added || !fs::is_regular_file(file, ignored))
    return entry->second;
  std::string text = readText(file).value_or("");
  // Clang counts a byte order mark in the columns of the first line.
  entry->second.markSize = fs::file_size(file, ignored) - text.size();
  for (std::size_t start = 0; start < text.size();) {
    std::size_t end = std::min(text.find_first_of("\r\n", start), text.size());
    entry->second.lines.push_back(text.substr(start, end - start));
    start = end + (text.compare(end, 2, "\r\n") == 0 ? 2 : 1);
  }
  return entry->second;
}

const Words &Sources::lines(const std::string &file) { return load(file).lines; }

std::optional<std::string_view> Sources::line(const std::string &file, unsigned number) {
  const Words &all = lines(file);
  if (number == 0 || number > all.size())
    return std::nullopt;
  return all[number - 1];
}

std::string_view Sources::before(const std::string &file, unsigned number, unsigned column) {
  unsigned first = 1 + (number == 1 ? load(file).markSize : 0);
  return line(file, number).value_or("").substr(0, std::max(column, first) - first);
}

} // namespace mpilint
