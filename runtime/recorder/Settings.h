// Which environment variables the record keeps.
#pragma once

#include "runtime/base/Layers.h"

#include <string>

namespace mpilint::recorder {

/// The MPI and fabric settings among these NAME=value strings, sorted, one a line. Those that
/// could be secret, or that only tell a process its place in the job, are left out.
std::string selectSettings(const char *const *environment);

} // namespace mpilint::recorder
