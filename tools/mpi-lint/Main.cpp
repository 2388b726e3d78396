// The front executable. It starts once per rank, so it loads neither LLVM nor MPI.
#include "tools/mpi-lint/Commands.h"
#include "tools/support/Install.h"

using namespace mpilint;

int main(int argc, char **argv) {
  return runCommandLine(argc, argv, [&](const Invocation &invocation) {
    if (invocation.command == "run")
      return runCommand(invocation);
    if (invocation.command == "compile")
      return compileCommand(invocation);
    if (invocation.command == "config")
      return configCommand(invocation);
    Words command(argv, argv + argc);
    command[0] = install::checker();
    execute(command);
  });
}
