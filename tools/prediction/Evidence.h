// What runs have shown of each guard, and the folder in which they leave it.
#pragma once

#include "tools/diagnosis/Report.h"

#include <filesystem>

namespace mpilint::diagnosis {

struct GuardEvidence {
  /// Of several runs, or several paths in one, the highest counts.
  enum class Verdict : std::uint8_t {
    Even,     ///< All ranks had the same values.
    Harmless, ///< They differed, in a way that cannot part the ranks.
    Lucky,
  };

  StackFrame branch;
  unsigned column = 0;
  Verdict verdict = Verdict::Even;
  unsigned runs = 1; ///< Those that came to this verdict.

  std::string reason{}; ///< Why it was harmless.

  // The rest is set only if it was lucky.
  std::string message{};
  StackFrame comparison{};
  std::vector<std::string> values{};
  StackFrame call{};
  std::string consequence{};
};

/// Leaves one entry for each line, sorted by place. `addsRuns` is false within one run.
void mergeByLine(std::vector<GuardEvidence> &guards, bool addsRuns);

struct Evidence {
  unsigned runs = 0;
  std::vector<GuardEvidence> guards;
};

/// Adds a file of its own, so that jobs may run at once. Throws `std::runtime_error`.
void saveEvidence(const std::filesystem::path &folder, std::string_view program, int ranks,
                  const std::vector<GuardEvidence> &guards);

bool holdsEvidence(const std::filesystem::path &folder);

/// Of all runs. Throws `std::runtime_error`, also if there is none.
Evidence readEvidence(const std::filesystem::path &folder);

} // namespace mpilint::diagnosis
