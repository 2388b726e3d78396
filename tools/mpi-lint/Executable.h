// What an ELF file says about the libraries that it loads.
#pragma once

#include "tools/support/System.h"

namespace mpilint {

struct Executable {
  /// The dynamic loader; empty for a static program or a library.
  std::string loader;
  Words needed;

  /// Nothing if the file is not ELF.
  static std::optional<Executable> read(const fs::path &file);
};

/// Whether the file holds a copy of MPI, which no preloaded library can come before.
bool containsMpi(const fs::path &file);

/// The names of all libraries that `loader` would load for the file. Runs none of its code.
Words loadedLibraries(const std::string &loader, const fs::path &file);

} // namespace mpilint
