// Helpers for words that people type: case, padding and near misses.
#pragma once

#include "runtime/base/Layers.h"

#include <string>
#include <string_view>
#include <vector>

namespace mpilint::base {

std::string_view trim(std::string_view text);
std::string lowerCase(std::string_view text);

/// The trimmed, non-empty pieces of `text` between any of the `separators`.
std::vector<std::string_view> splitWords(std::string_view text, std::string_view separators);

/// The candidate that is the fewest edits from `word`. There must be at least one.
std::string_view nearestSpelling(std::string_view word,
                                 const std::vector<std::string_view> &candidates);

} // namespace mpilint::base
