// Proposes lines of a project file, from names and from how often an idiom stands. The checks use
// neither, since one file's findings would then depend on what another holds.
#pragma once

#include "clang-plugin/ir/Program.h"
#include "clang-plugin/project/Project.h"

namespace mpilint {

/// The text of a project file, without what `project` already says.
std::string inferConventions(Program program, const Project &project);

} // namespace mpilint
