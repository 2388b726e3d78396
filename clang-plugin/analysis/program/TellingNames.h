// What the names in a condition say: authors write `nlocal` or `myrank` because each rank has its
// own.
#pragma once

#include "clang-plugin/analysis/facts/Trails.h"

namespace mpilint {

struct TellingName {

  enum class Kind : std::uint8_t { None, LocalCount, Rank };

  Kind kind = Kind::None;
  std::string_view name;
  /// Whether it counts only beside other evidence.
  bool isAmbiguous = false;
};

/// For a field, a global or a function.
TellingName tellingName(const Symbol &symbol);

/// The first such variable, field or getter that the branch at `site` reads. `origin` is what a
/// local variable there is a copy of, or `none`.
TellingName nameTestedAt(const Program &program, Site site, SymbolId origin);

} // namespace mpilint
