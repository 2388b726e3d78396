// Picks, among the runtimes of this installation, the one for a program's MPI.
#pragma once

#include "tools/support/System.h"

#include <functional>

namespace mpilint {

/// The library that holds an MPI's C functions.
struct MpiLibrary {
  std::string abi;
  fs::path file;
};

/// The first of these files that is one, going by its symbols.
std::optional<MpiLibrary> findMpiLibrary(const std::vector<fs::path> &files);
/// The one that a compiler links, given these arguments.
std::optional<MpiLibrary> linkedMpiLibrary(const std::string &compiler, const Words &arguments);

/// The name of the runtime for `choice`, which is what --mpi takes. Where that leaves several,
/// `programsLibrary` is asked, and then the wrapper on PATH. Throws Failure.
std::string chooseRuntime(const std::string &choice,
                          const std::function<std::optional<MpiLibrary>()> &programsLibrary = {});

} // namespace mpilint
