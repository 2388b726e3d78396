// Tells which MPI a wrapper, a command line or a library belongs to. An ABI is "openmpi" or
// "mpich".
#pragma once

#include "tools/support/System.h"

namespace mpilint {

bool isAbi(const std::string &name);

/// Whether this names an MPI compiler wrapper, such as mpicc, mpicxx.mpich or h5pcc.
bool isMpiWrapper(const std::string &compiler);
/// The words that the wrapper adds to its compiler's arguments, or nothing if it will not say.
std::optional<Words> wrapperFlags(const std::string &wrapper);
/// The wrapper for "openmpi", "mpich", a runtime's name or a wrapper's; for "", the default one.
std::optional<std::string> findWrapper(const std::string &choice);

/// The folders named by -I and its like, in order.
Words includeFolders(const Words &arguments);
/// The files that the arguments may link: those named, and those that -L and -l lead to.
std::vector<fs::path> linkedFiles(const Words &arguments);

std::optional<std::string> abiOfLibrary(std::string_view soname);
/// From the mpi.h that the arguments lead to, or else from the libraries that they link.
std::optional<std::string> abiOfArguments(const Words &arguments);
std::optional<std::string> abiOfWrapper(const std::string &wrapper);

} // namespace mpilint
