// Finds the code that serves only objects of one rank.
#pragma once

#include "clang-plugin/ir/Program.h"

namespace mpilint {

/// Marks each function that fails on a communicator of several ranks, the methods that only such
/// functions install, and the helpers that only marked functions call. Error exits must be marked.
std::vector<bool> findSerialFunctions(const Program &program);

} // namespace mpilint
