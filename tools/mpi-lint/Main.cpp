// The front executable. It starts once per rank, so it loads neither LLVM nor MPI.
#include "tools/mpi-lint/Commands.h"
#include "tools/support/Install.h"

#include <algorithm>
#include <sys/resource.h>

using namespace mpilint;

/// Generated code nests deeply. The limit must rise before the exec, which lays out the memory.
static void raiseStackLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  limit.rlim_cur = std::clamp(rlim_t{512} << 20, limit.rlim_cur, limit.rlim_max);
  setrlimit(RLIMIT_STACK, &limit);
}

int main(int argc, char **argv) {
  return runCommandLine(argc, argv, [&](const Invocation &invocation) {
    if (invocation.command == "run")
      return runCommand(invocation);
    if (invocation.command == "compile")
      return compileCommand(invocation);
    if (invocation.command == "config")
      return configCommand(invocation);
    if (invocation.command == "explain")
      return explainCommand(invocation);
    if (invocation.command == "status")
      return statusCommand(invocation);
    if (invocation.command == "report")
      return reportCommand(invocation);
    if (invocation.command == "diff")
      return diffCommand(invocation);
    raiseStackLimit();
    Words command(argv, argv + argc);
    command[0] = install::checker();
    execute(command);
  });
}
