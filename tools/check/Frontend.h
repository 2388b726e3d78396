// Parses one file with Clang and lowers it.
#pragma once

#include "tools/check/Flags.h"

namespace mpilint {

/// Runs in a child process, and may end it. Writes a cache entry to stdout, or errors to stderr,
/// and gives the exit status.
int parseAndLower(const ParseJob &job, bool color);

} // namespace mpilint
