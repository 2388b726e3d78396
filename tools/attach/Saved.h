// Keeps each node's stacks in a file, so that one report can show a job on many nodes.
#pragma once

#include "tools/attach/JobStacks.h"

#include <filesystem>

namespace mpilint::attach {

/// Makes the folder if need be.
void saveStacks(const JobStacks &stacks, const std::filesystem::path &folder);

/// Those of all nodes; nothing if the folder has no such file. Throws Failure for a damaged one.
std::optional<JobStacks> readStacks(const std::filesystem::path &folder);

} // namespace mpilint::attach
