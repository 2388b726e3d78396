#include "runtime/base/Files.h"

#include <algorithm>
#include <climits>
#include <cstdio>
#include <dirent.h>
#include <memory>
#include <unistd.h>

namespace mpilint::base {

std::optional<std::string> contentsOf(const std::string &path) {
  const std::unique_ptr<FILE, int (*)(FILE *)> file(std::fopen(path.c_str(), "re"), std::fclose);
  if (!file)
    return std::nullopt;
  std::string text;
  std::size_t used = 0;
  while (used == text.size()) {
    text.resize(2 * used + BUFSIZ);
    used += std::fread(text.data() + used, 1, text.size() - used, file.get());
  }
  text.resize(used);
  return std::ferror(file.get()) == 0 ? std::optional(std::move(text)) : std::nullopt;
}

std::vector<std::string> namesIn(const std::string &folder) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR *)> listing(opendir(folder.c_str()), closedir);
  while (const dirent *entry = listing ? readdir(listing.get()) : nullptr)
    if (const std::string_view name = entry->d_name; name != "." && name != "..")
      names.emplace_back(name);
  return names;
}

std::string absolutePath(const std::string &path) {
  if (path.starts_with('/'))
    return path;
  const std::unique_ptr<char, void (*)(void *)> here(getcwd(nullptr, 0), std::free);
  if (!here)
    return path;
  return path == "." ? here.get() : std::string(here.get()) + '/' + path;
}

std::string pathOfModule(const char *name) {
  if (*name != '\0')
    return absolutePath(name);
  std::string path(PATH_MAX, '\0');
  path.resize(std::max<ssize_t>(readlink("/proc/self/exe", path.data(), path.size()), 0));
  return path;
}

} // namespace mpilint::base
