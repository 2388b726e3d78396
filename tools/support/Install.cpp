// Where the parts of this installation are, relative to the running executable.
#include "tools/support/Install.h"

#include "tools/support/Failure.h"

#include <algorithm>
#include <sstream>

namespace mpilint::install {
namespace {

/// Not a literal: conda rewrites this path in place, which changes its length and its end.
[[gnu::used]] char builtForClang[] = MPILINT_CLANG;

fs::path runtimePath(const std::string &name) { return libDir() / ("libmpilint-" + name + ".so"); }

void requireLlvm() {
  if (llvmVersion().empty())
    throw Failure("this is a runtime-only build of mpi-lint, without the plugin and 'check'; "
                  "build it without -DMPILINT_RUNTIME_ONLY to get them");
}

fs::path clangPart(const char *relative) {
  requireLlvm();
  fs::path part = prefix() / relative;
  if (!fs::exists(part))
    throw Failure("'{}' is missing; install mpi-lint again", part.string());
  return part;
}

/// A copy of an installation may hold only the programs and the runtimes.
std::string listOfRuntimes() {
  return readText(libDir() / "mpi-lint/runtimes.tsv").value_or("openmpi\t\t\nmpich\t\t\n");
}

} // namespace

std::string_view version() { return MPILINT_VERSION; }
std::string_view llvmVersion() { return MPILINT_LLVM_VERSION; }

const fs::path &prefix() {
  static const fs::path found = [] {
    fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
    return (folder.filename() == "mpi-lint" ? folder.parent_path() : folder).parent_path();
  }();
  return found;
}

fs::path includeDir() { return prefix() / "include"; }
fs::path libDir() { return prefix() / "lib"; }

std::vector<Runtime> runtimes() {
  std::vector<Runtime> found;
  std::istringstream table(listOfRuntimes());
  for (std::string name, library, wrapper; std::getline(table, name, '\t') &&
                                           std::getline(table, library, '\t') &&
                                           std::getline(table, wrapper);)
    if (fs::exists(runtimePath(name)))
      found.push_back({name, library, wrapper});
  return found;
}

Words abis() {
  Words found;
  for (const Runtime &runtime : runtimes())
    if (std::ranges::count(found, runtime.abi()) == 0)
      found.push_back(runtime.abi());
  return found;
}

fs::path runtime(const std::string &name) {
  fs::path library = runtimePath(name);
  if (!fs::exists(library))
    throw Failure("there is no runtime for {} in '{}'; build mpi-lint with that MPI's mpicc on "
                  "PATH, or name it in -DMPILINT_MPI_WRAPPERS",
                  name, libDir().string());
  return library;
}

fs::path sumLibrary(const std::string &name) {
  return runtime(name).replace_filename("libmpilint-sum-" + name + ".so");
}

fs::path plugin() { return clangPart("lib/mpi-lint/mpilint-plugin.so"); }
fs::path checker() { return clangPart("libexec/mpi-lint/mpi-lint-check"); }

fs::path clang(bool cxx) {
  requireLlvm();
  std::string named = environment("MPILINT_CLANG");
  auto found = findProgram(named.empty() ? builtForClang : named);
  if (!found && named.empty())
    found = findProgram(fmt::format("clang-{}", llvmVersion()));
  if (!found)
    throw Failure("the plugin needs Clang {}, and '{}' is missing; install it, or name it in "
                  "MPILINT_CLANG",
                  llvmVersion(), named.empty() ? builtForClang : named);
  std::string name = found->filename();
  if (auto at = name.find("clang"); cxx && at != std::string::npos)
    found->replace_filename(name.insert(at + 5, "++"));
  return *found;
}

fs::path clangResourceDir() {
  return fs::canonical(clang()).parent_path().parent_path() / MPILINT_CLANG_RESOURCE_DIR;
}

std::string resource(const std::string &name) {
  fs::path file = prefix() / "share/mpi-lint" / name;
  if (auto text = readText(file))
    return *text;
  throw Failure("'{}' is missing; install mpi-lint again", file.string());
}

} // namespace mpilint::install
