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

/// The first runtime of an ABI has the ABI's name, and a further one a name like "mpich-4.3.2".
struct Runtime {
  std::string name;
  // Those of the MPI that it was built for, which may have gone since.
  fs::path library;
  std::string wrapper;

  std::string abi() const { return name.substr(0, name.find('-')); }
};

std::vector<Runtime> runtimes();
/// The ABIs that have a runtime here.
Words abis();

// Each of these throws a Failure that says how to get the part if it is missing.
fs::path runtime(const std::string &name);
fs::path sumLibrary(const std::string &name);
fs::path plugin();
fs::path checker();
/// The Clang that can load the plugin.
fs::path clang(bool cxx = false);
/// The folder of that Clang's built-in headers.
fs::path clangResourceDir();
/// The contents of a file under share/mpi-lint.
std::string resource(const std::string &name);

} // namespace mpilint::install
