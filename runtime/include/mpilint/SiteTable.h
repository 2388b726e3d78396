// The constant records that frames and branch counts refer to: one table per compiled unit.
#pragma once

#include <cstdint>
#include <mpilint/Frames.h>
#include <string>
#include <vector>

namespace mpilint {

/// Each table is the zlib-compressed content of an ELF note, which survives stripping.
inline constexpr const char *siteNoteSection = ".note.mpilint";
inline constexpr const char *siteNoteOwner = "mpilint";
inline constexpr std::uint32_t siteTableVersion = 1; ///< The note's type.

struct SiteTable {
  /// A branch, and the way that it must go.
  struct Guard {
    std::uint32_t branch = 0; ///< Index in the routine.
    std::uint32_t way = 0;    ///< 1 if true, 0 if false; or the number of a `switch`'s arm.
    bool operator==(const Guard &) const = default;
  };

  struct Branch {
    enum Flag : std::uint8_t {
      Counted = 1,       ///< Its outcomes are recorded.
      RankDependent = 2, ///< The static analysis says so.
      Loop = 4,          ///< It can end a loop.
      Switch = 8,
      Throws = 16,     ///< Only the way to a `throw` is recorded.
      LooksLocal = 32, ///< Its condition comes from something named like a rank.
    };
    std::uint32_t line = 0;
    std::uint32_t flags = 0;
    std::vector<Guard> guards;
  };

  /// A function of the source.
  struct Routine {
    std::string name;
    std::uint32_t file = 0;
    std::uint32_t line = 0;
    std::vector<Branch> branches;
  };

  /// A call in the source.
  struct Place {
    std::uint32_t routine = 0;
    std::uint32_t line = 0;
    /// How many places back the call is that this one was inlined into; 0 if there is none.
    std::uint32_t inlinedAt = 0;
    std::uint32_t movesStack = 0; ///< The callee's stack need not touch the caller's.
    std::vector<Guard> guards;
  };

  /// A function of the binary. A site's index is that of its innermost place.
  struct Function {
    FunctionId id = 0;
    std::uint32_t routine = 0;
    std::vector<Place> places;
  };

  std::string directory; ///< What relative file names start from.
  std::vector<std::string> files;
  std::vector<Routine> routines;
  std::vector<Function> functions;
};

} // namespace mpilint
