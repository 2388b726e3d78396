// What the names in a condition say: authors write `nlocal` or `myrank` because each rank has its
// own.
#pragma once

#include "clang-plugin/analysis/Trails.h"

namespace mpilint {

struct TellingName {
  enum class Kind : std::uint8_t { None, LocalCount, Rank };

  Kind kind = Kind::None;
  std::string_view name;
  /// Whether it counts only beside other evidence.
  bool isAmbiguous = false;
};

/// The first such variable, field or getter that the branch at `site` reads.
TellingName nameTestedAt(const Program &program, Site site);

} // namespace mpilint
