// The commands of the front executable. Each gives its exit status or throws a Failure.
#pragma once

#include "tools/support/CommandLine.h"

namespace mpilint {

int compileCommand(const Invocation &invocation);
int runCommand(const Invocation &invocation);
int configCommand(const Invocation &invocation);
int explainCommand(const Invocation &invocation);
int reportCommand(const Invocation &invocation);
int diffCommand(const Invocation &invocation);
int statusCommand(const Invocation &invocation);

/// Flags that put the runtime ahead of MPI, and keep it when the program's calls are all indirect.
Words runtimeLinkFlags(const std::string &runtime);
Words sumLinkFlags(const std::string &runtime);

void writeManPages(const fs::path &folder);
std::string completionScript(const std::string &shell);

} // namespace mpilint
