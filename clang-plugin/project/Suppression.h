// The suppression comment: `mpi-lint: ignore` or `mpi-lint: ignore[check, ...]`.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace mpilint {

/// The suppression comments of one source file. A comment covers its own line; one that stands
/// alone covers the next line of code.
class Suppressions {
public:
  explicit Suppressions(std::string_view source);

  /// Lines count from 1.
  bool covers(unsigned line, std::string_view check) const;

private:
  /// An empty name stands for every check.
  std::map<unsigned, std::vector<std::string>> checksByLine_;
};

} // namespace mpilint
