// What an ELF file says about the libraries that it loads.
#pragma once

#include "tools/support/System.h"

#include <set>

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

/// The symbols that a shared library defines for others.
std::set<std::string> exportedNames(const fs::path &file);

/// All libraries that would be loaded for a program or a library; of one that is not found, only
/// the name. Runs none of their code.
std::vector<fs::path> loadedLibraries(const fs::path &file);

} // namespace mpilint
