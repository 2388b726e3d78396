// A lowered unit as bytes, for the cache.
#pragma once

#include "clang-plugin/ir/Ir.h"

#include <optional>
#include <string>
#include <string_view>

namespace mpilint {

std::string writeUnit(const Unit &unit);

/// Empty if the bytes are of another version, or are not a well-formed unit.
std::optional<Unit> readUnit(std::string_view bytes);

} // namespace mpilint
