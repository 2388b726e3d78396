// The user's source files, as the output formats show and name them.
#pragma once

#include "tools/support/System.h"

#include <map>

namespace mpilint {

class Sources {
public:
  /// An empty `root` means the checkout that holds one of `files`; or else the working folder, if
  /// that holds one; or else the folder that they share.
  Sources(const std::string &root, const std::vector<fs::path> &files);

  const fs::path &root() const { return root_; }
  /// Relative to the root, if it lies under it.
  fs::path relative(const fs::path &file) const;

  /// Without line ends. Empty if the file cannot be read.
  const Words &lines(const std::string &file);
  std::optional<std::string_view> line(const std::string &file, unsigned number);
  /// The part of a line before a column, which counts bytes from 1.
  std::string_view before(const std::string &file, unsigned number, unsigned column);

private:
  struct File {
    Words lines;
    unsigned markSize = 0;
  };
  const File &load(const std::string &file);

  fs::path root_;
  std::map<std::string, File> files_;
};

} // namespace mpilint
