// Reads files and folders. The streams and paths of the C++ library would double the runtime's
// size.
#pragma once

#include "runtime/base/Layers.h"

#include <optional>
#include <string>
#include <vector>

namespace mpilint::base {

/// Nothing if it cannot be read; `errno` then says why.
std::optional<std::string> contentsOf(const std::string &path);

/// Without "." and "..". Empty if it cannot be read.
std::vector<std::string> namesIn(const std::string &folder);

/// From the working folder, without following links.
std::string absolutePath(const std::string &path);

/// From the loader's name for it, which is empty for the executable.
std::string pathOfModule(const char *name);

inline std::string_view fileNameOf(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

} // namespace mpilint::base
