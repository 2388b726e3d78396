// What the static checks report. It needs neither LLVM nor Clang.
#pragma once

#include <bitset>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace mpilint {

enum class Check : std::uint8_t {
#define MPILINT_CHECK(Id, ...) Id,
#include "clang-plugin/findings/Checks.def"
};

struct CheckInfo {
  Check check;
  std::string_view name;
  bool onByDefault;
  std::string_view summary;
};

inline constexpr CheckInfo allChecks[] = {
#define MPILINT_CHECK(Id, Name, OnByDefault, Summary) {Check::Id, Name, OnByDefault, Summary},
#include "clang-plugin/findings/Checks.def"
};

constexpr const CheckInfo &checkInfo(Check check) {
  return allChecks[static_cast<std::size_t>(check)];
}

class CheckSet {
public:
  bool has(Check check) const { return bits_[static_cast<std::size_t>(check)]; }
  void set(Check check, bool on = true) { bits_[static_cast<std::size_t>(check)] = on; }

private:
  std::bitset<std::size(allChecks)> bits_;
};

/// The path is absolute. Lines and columns count from 1; a column counts bytes.
struct Place {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;

  auto operator<=>(const Place &) const = default;
};

struct Note {
  Place place;
  std::string message;
  /// Whether this is the branch at which the ranks part: a suppression comment there counts too.
  bool isBranch = false;

  auto operator<=>(const Note &) const = default;
};

struct Finding {
  Place place;
  Check check = Check::DivergentCollective;
  /// Without the check's name.
  std::string message;
  /// From the MPI call back to the cause.
  std::vector<Note> notes;
  /// The qualified name of the function that holds `place`.
  std::string function;
  /// One sentence on the usual fix.
  std::string hint;

  auto operator<=>(const Finding &) const = default;
};

} // namespace mpilint
