// `mpi-lint config`: paths and flags for build systems.
#include "tools/mpi-lint/Commands.h"
#include "tools/mpi-lint/RuntimeChoice.h"
#include "tools/support/Failure.h"
#include "tools/support/Install.h"

#include <algorithm>

namespace mpilint {
namespace {

Words linkFlags(const fs::path &library, const char *mode) {
  return {fmt::format("-Wl,--push-state,{},{},--pop-state", mode, library.string()),
          "-Wl,-rpath," + install::libDir().string()};
}

std::string namesOfRuntimes() {
  Words names;
  for (const install::Runtime &runtime : install::runtimes())
    names.push_back(runtime.name);
  return joinCommand(names);
}

struct Query {
  std::string_view name;
  std::string (*answer)(const std::string &mpi);
  bool needsPlugin = false;
};

using Choice = const std::string &;
const Query queries[] = {
    {"prefix", [](Choice) { return install::prefix().string(); }},
    {"includedir", [](Choice) { return install::includeDir().string(); }},
    {"cmakedir", [](Choice) { return (install::libDir() / "cmake/MpiLint").string(); }},
    {"pkgconfigdir", [](Choice) { return (install::libDir() / "pkgconfig").string(); }},
    {"plugin", [](Choice) { return install::plugin().string(); }, true},
    {"clang", [](Choice) { return install::clang().string(); }, true},
    {"cflags",
     [](Choice) {
       return joinCommand(
           {"-fplugin=" + install::plugin().string(), "-I" + install::includeDir().string()});
     },
     true},
    {"mpis", [](Choice) { return namesOfRuntimes(); }},
    {"runtime", [](Choice mpi) { return install::runtime(chooseRuntime(mpi)).string(); }},
    {"libs", [](Choice mpi) { return joinCommand(runtimeLinkFlags(chooseRuntime(mpi))); }},
    {"sum-libs", [](Choice mpi) { return joinCommand(sumLinkFlags(chooseRuntime(mpi))); }},
};

} // namespace

Words runtimeLinkFlags(const std::string &runtime) {
  return linkFlags(install::runtime(runtime), "--no-as-needed");
}

Words sumLinkFlags(const std::string &runtime) {
  return linkFlags(install::sumLibrary(runtime), "--as-needed");
}

int configCommand(const Invocation &invocation) {
  std::string text;
  for (const std::string &name : invocation.queries)
    text += std::ranges::find(queries, name, &Query::name)->answer(invocation.mpi) + "\n";
  if (!invocation.shell.empty())
    text += completionScript(invocation.shell);
  if (!invocation.manDir.empty())
    writeManPages(invocation.manDir);
  else if (text.empty())
    for (const Query &query : queries)
      if (!query.needsPlugin || !install::llvmVersion().empty())
        text += fmt::format("{:<13} {}\n", query.name, query.answer(invocation.mpi));
  writeOutput("", text);
  return Clean;
}

} // namespace mpilint
