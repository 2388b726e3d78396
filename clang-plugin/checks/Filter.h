// Leaves out the findings that the user does not want to see.
#pragma once

#include "clang-plugin/findings/Finding.h"
#include "clang-plugin/project/Project.h"

namespace mpilint {

/// Drops findings of other checks, in excluded files or under a suppression comment. Sorts the
/// rest by place, and keeps the earliest of those with one place and check.
void keepWanted(std::vector<Finding> &findings, const Project &project, CheckSet checks);

} // namespace mpilint
