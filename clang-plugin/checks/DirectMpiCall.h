// direct-mpi-call.
#pragma once

#include "clang-plugin/ir/Program.h"
#include "clang-plugin/project/Project.h"

namespace mpilint {

void checkDirectMpiCall(const Program &program, const Project &project,
                        std::vector<Finding> &findings);

} // namespace mpilint
