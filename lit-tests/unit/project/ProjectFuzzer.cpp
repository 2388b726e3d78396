// A libFuzzer target for the project file and the suppression comment.
#include "clang-plugin/project/Project.h"
#include "clang-plugin/project/Suppression.h"

#include <cstdlib>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char *data, std::size_t size) {
  const std::string_view text(data, size);
  mpilint::Suppressions(text).covers(1, "divergent-collective");
  auto project = mpilint::Project::parse(text, "/project/.mpi-lint");
  if (!project) {
    if (!llvm::toString(project.takeError()).starts_with("/project/.mpi-lint:"))
      std::abort();
    return 0;
  }
  project->excludes("/project/src/solver.c");
  project->isWrapper("/project/src/comm.cpp", "Comm::sum");
  project->findFunction("f", 2);
  return 0;
}
