// What the names in a condition say: authors call a count `nlocal` because each rank has its own.
#pragma once

#include "clang-plugin/analysis/Trails.h"

namespace mpilint {

/// Whether it has a word for "local" and one for a count, as `num_local_rows` and `nloc` do.
bool namesLocalCount(std::string_view name);

/// The first such variable, field or getter that the branch at `site` reads, or an empty string.
std::string_view localCountTestedAt(const Program &program, Site site);

} // namespace mpilint
