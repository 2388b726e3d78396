// Where the parts of this installation are, relative to the running executable.
#pragma once

#include "tools/support/System.h"

namespace mpilint::install {

std::string_view version();
/// The major version of the LLVM that the plugin is built for; empty in a runtime-only build.
std::string_view llvmVersion();

const fs::path &prefix();
fs::path includeDir();
fs::path libDir();

/// The MPI ABIs that have a runtime here.
Words mpis();

// Each of these throws a Failure that says how to get the part if it is missing.
fs::path runtime(const std::string &mpi);
fs::path sumLibrary(const std::string &mpi);
fs::path plugin();
fs::path checker();
/// The Clang that can load the plugin.
fs::path clang(bool cxx = false);
/// The folder of that Clang's built-in headers.
fs::path clangResourceDir();
/// The contents of a file under share/mpi-lint.
std::string resource(const std::string &name);

} // namespace mpilint::install
